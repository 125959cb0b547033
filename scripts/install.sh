#!/bin/sh
# Installs what a job lacks, on Debian or Ubuntu.
# Usage: install.sh build|opencl|test
set -eu
cd "$(dirname "$0")/.."
tools=$PWD/.tools
PATH=$tools/go/bin:$tools/bin:$PATH
linter=github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. If a step fails, install your system's equivalents of: $*" >&2
    return
  fi
  missing=
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
  done
  [ -n "$missing" ] || return 0
  echo "Installing$missing" >&2
  as_root=
  [ "$(id -u)" = 0 ] || as_root=sudo
  $as_root apt-get update -qq
  # shellcheck disable=SC2086 # a list of names
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

# From 1.21, Go fetches the release that go.mod asks for. An older one can still download it as a module.
go_toolchain() {
  command -v go >/dev/null || packages golang-go ca-certificates
  [ -z "$(cd / && go env GOTOOLCHAIN)" ] || return 0
  release="golang.org/toolchain@v0.0.1-go$(sed -n 's/^go //p' go.mod).linux-$(cd / && go env GOARCH)"
  echo "Fetching $release" >&2
  (cd / && go mod download "$release")
  mkdir -p "$tools"
  cp -R "$(cd / && go env GOMODCACHE)/$release" "$tools/go"
  chmod -R u+w "$tools/go"
  chmod -R +x "$tools/go/bin" "$tools/go/pkg/tool"
}

# Debian has neither DuckDB nor free copies of NVIDIA's headers.
conda() {
  prefix=$tools/$1
  shift
  [ -d "$prefix/conda-meta" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$@"
}

nvidia_headers() {
  conda "cuda-${1%.*}" --no-deps "cuda-cupti-dev=$1" "cuda-cudart-dev_linux-64=$1" "cuda-crt-dev_linux-64=$1" \
    "cuda-driver-dev_linux-64=$1" "cuda-nvtx-dev=$1" "cuda-opencl=$1"
}

opencl="pocl-opencl-icd ocl-icd-opencl-dev opencl-headers"
case $1 in
build)
  command -v cc >/dev/null || packages gcc libc6-dev
  go_toolchain
  ;;
opencl)
  # shellcheck disable=SC2086 # a list of names
  packages $opencl
  ;;
test)
  # shellcheck disable=SC2086 # a list of names
  packages gcc g++ clang gdb libc6-dev $opencl clpeak ffmpeg python3-pyopencl python3-numpy clang-format shellcheck pyflakes3 mypy chromium fonts-dejavu-core
  command -v npm >/dev/null || packages npm
  [ -n "$(find node_modules/.package-lock.json -newer package-lock.json 2>/dev/null)" ] || npm ci --no-audit --no-fund
  go_toolchain
  [ -x "$tools/bin/golangci-lint" ] || GOBIN=$tools/bin GOTOOLCHAIN=$(go env GOVERSION) go install $linter
  if command -v micromamba >/dev/null; then
    conda duckdb duckdb-cli
    nvidia_headers 12.9
    nvidia_headers 13.1
  else
    echo "Without micromamba, the tests that need DuckDB or NVIDIA's headers will be skipped." >&2
  fi
  ;;
esac
