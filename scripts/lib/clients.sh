# Builds the programs that put Google's Go and C++ clients under test. Source it after install.sh.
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

# It brings its own Protobuf, Abseil and gRPC, which is why it is not in the CMake project.
build_cpp_client() {
  install_conda_packages cpp-client "${CPP_CLIENT_CONDA_PACKAGES[@]}"
  local prefix="$ROOT/build/tools/cpp-client"
  local source="$CLIENT_SOURCES/client.cc" program="$CLIENT_PROGRAMS/cpp"
  [[ $program -nt $source && $program -nt $prefix/requested-packages ]] && return 0

  announce "Building the C++ client"
  mkdir -p "$CLIENT_PROGRAMS"
  g++ -std=c++20 -DNDEBUG -Wall -Wextra -Werror -isystem "$prefix/include" "$source" -o "$program" \
    -L "$prefix/lib" "-Wl,-rpath,$prefix/lib" -Wl,--copy-dt-needed-entries -lgoogle_cloud_cpp_pubsub
}
