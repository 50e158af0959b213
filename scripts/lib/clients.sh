# Builds the programs that put Google's Go and C++ clients under test or load.
# Source it after install.sh.
# shellcheck shell=bash

CLIENT_SOURCES="$ROOT/tests/interop/other-clients"
CLIENT_PROGRAMS="$ROOT/build/clients"

# Debian's Go libraries are a GOPATH, so nothing is downloaded.
build_go_client() {
  install_debian_packages "${GO_CLIENT_PACKAGES[@]}"
  announce "Building the Go client"
  GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE="$ROOT/build/go-cache" CGO_ENABLED=0 \
    go build -o "$CLIENT_PROGRAMS/go" "$CLIENT_SOURCES/client.go"
}

# build_on_google_cpp PROGRAM SOURCE [COMPILER_ARGUMENT...]
# Google's C++ client brings its own Protobuf, Abseil and gRPC, so it is not in the CMake project.
# The program is built again if the source, or a file among the arguments, is newer.
build_on_google_cpp() {
  install_conda_packages cpp-client "${CPP_CLIENT_CONDA_PACKAGES[@]}"
  local program=$1 prefix="$ROOT/build/tools/cpp-client" input stale=false
  shift
  for input in "$@" "$prefix/requested-packages"; do
    if [[ $input -nt $program ]]; then stale=true; fi
  done
  $stale || return 0

  announce "Building ${program#"$ROOT/"} on Google's C++ client"
  mkdir -p "${program%/*}"
  g++ -std=c++20 -DNDEBUG -Wall -Wextra -Werror -isystem "$prefix/include" "$@" -o "$program" \
    -L "$prefix/lib" "-Wl,-rpath,$prefix/lib" -Wl,--copy-dt-needed-entries -lgoogle_cloud_cpp_pubsub
}

build_cpp_client() {
  build_on_google_cpp "$CLIENT_PROGRAMS/cpp" "$CLIENT_SOURCES/client.cc"
}

# Requires the release build of bench_drivers.
build_google_driver() {
  local drivers="$ROOT/tests/bench/drivers" built="$ROOT/build/release/tests"
  build_on_google_cpp "$built/bin/load-google" "$drivers/google/main.cc" -O2 -I "$ROOT" \
    "$built/bench/libbench_load.a" -lfmt
}
