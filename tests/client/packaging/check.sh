#!/usr/bin/env bash
# Builds an example as an outside project would, and runs it against $TIDINGSD.
set -euo pipefail
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../../../scripts/lib/common.sh"

USAGE="usage: check.sh installed BUILD_FOLDER | fetched | conda PREFIX
  installed  against what the build folder installs, through CMake and through pkg-config
  fetched    through FetchContent, from a git repository of the working tree's sources
  conda      likewise, on the gRPC, Protobuf and Abseil of a conda environment"

scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$ROOT/tests/client/packaging/consumer.cmake" CMakeLists.txt
cp "$ROOT/client/examples/own_test.cc" .

# build_and_run [CMAKE_ARGUMENT...]
build_and_run() {
  quietly cmake -S . -B build -G Ninja "$@"
  quietly cmake --build build --parallel "$(nproc)"
  build/own_test
}

check_installed() {
  quietly cmake --install "$1" --prefix staged --component client
  mv staged prefix # A package must work wherever it is put.
  if grep --recursive --extended-regexp 'grpc::|protobuf::|#include <(grpc|google)' prefix/include; then
    fail "a public header shows gRPC or Protobuf"
  fi
  build_and_run "-DCMAKE_PREFIX_PATH=$scratch/prefix"

  local pc_file flags
  pc_file=$(find prefix -name tidings.pc)
  read -ra flags < <(PKG_CONFIG_PATH=${pc_file%/*} pkg-config --cflags --libs tidings)
  g++ -std=c++20 own_test.cc "${flags[@]}" -o by_pkg_config
  ./by_pkg_config
}

# check_fetched [CMAKE_ARGUMENT...]
check_fetched() {
  # In a git hook these would point at the project's own repository.
  unset "${!GIT_@}"
  git init --quiet --initial-branch main repository
  cp --recursive "$ROOT"/{CMakeLists.txt,client,cmake,core,net,proto,server,storage} repository
  git -C repository add .
  git -C repository -c user.name=Test -c user.email=test@localhost -c commit.gpgsign=false \
    commit --quiet --message Sources
  build_and_run "-DTIDINGS_URL=file://$scratch/repository" "$@"

  if grep --extended-regexp --ignore-case '^\w*(boost|catch2|curl|fmt|nghttp2|rocksdb|simdjson)' \
    build/CMakeCache.txt; then
    fail "the library looked for what only the server or the tests need"
  fi
  if grep --max-count 1 -- -Werror build/build.ninja; then
    fail "Tidings' warning flags reached the outside project"
  fi
}

check_conda() {
  check_fetched "-DCMAKE_PREFIX_PATH=$1" "-DCMAKE_EXE_LINKER_FLAGS=-L$1/lib -Wl,-rpath,$1/lib"
  [[ $(ldd build/own_test) == *"$1/lib/libgrpc++"* ]] || fail "it was built on another gRPC"
}

case "${1-} $#" in
  'installed 2' | 'fetched 1' | 'conda 2') "check_$1" "${@:2}" ;;
  *) fail "$USAGE" ;;
esac
