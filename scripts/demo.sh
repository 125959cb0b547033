#!/bin/sh
# Traces the blur example, on CUDA if this machine has a GPU and nvcc, and otherwise on OpenCL.
set -eu
cd "$(dirname "$0")/.."
report=bin/blur.gpuscope.parquet
PATH=$PATH:/usr/local/cuda/bin

run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

if nvidia-smi -L >/dev/null 2>&1 && command -v nvcc >/dev/null; then
  run nvcc -O2 -arch=native examples/blur/blur.cu -o bin/blur
else
  echo "No NVIDIA GPU with nvcc was found, so the demo uses OpenCL."
  scripts/install.sh opencl
  run cc -O2 -Wall -Wextra -Werror examples/blur/blur.c -o bin/blur -lOpenCL
fi
run bin/gpuscope trace --force -o $report -- bin/blur
run bin/gpuscope stats --top 8 $report
if [ -t 0 ] && [ -t 1 ]; then
  run bin/gpuscope view $report
fi
