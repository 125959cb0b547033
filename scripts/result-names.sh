#!/bin/sh
# Prints the table of API failure codes, from the vendors' headers.
# Usage: scripts/result-names.sh CUDA_INCLUDE_DIRECTORY > internal/capture/decode/results.txt
set -eu
sed -nE 's/^ *(cudaError[A-Za-z0-9]+) *= *([0-9]+).*/cuda \2 \1/p' "$1/driver_types.h"
sed -nE 's/^ *(CUDA_ERROR_[A-Z0-9_]+) *= *([0-9]+).*/cu \2 \1/p' "$1/cuda.h"
sed -nE 's/^#define (CL_[A-Z_]+) +(-[0-9]+).*/cl \2 \1/p' /usr/include/CL/cl.h /usr/include/CL/cl_gl.h \
  /usr/include/CL/cl_ext.h | grep -vE 'CL_BUILD_(NONE|ERROR|IN_PROGRESS)' | sort -s -u -k2,2nr
