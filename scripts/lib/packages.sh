# What the project needs from Debian 12 and conda-forge. npm packages are in package.json.
# shellcheck shell=bash disable=SC2034 # The scripts that source this file read the lists.

DAEMON_PACKAGES=(
  g++ cmake ninja-build ccache mold pkg-config
  libprotobuf-dev libprotoc-dev protobuf-compiler libabsl-dev libboost1.81-dev
  librocksdb-dev libsnappy-dev liblz4-dev libzstd-dev libbz2-dev zlib1g-dev libroaring-dev
  libspdlog-dev libfmt-dev libcli11-dev libyaml-cpp-dev libnghttp2-dev
  libisal-dev libxxhash-dev libre2-dev libsimdjson-dev libjs-chart.js
  libcurl4-openssl-dev libssl-dev ca-certificates libboost-json1.81-dev libboost-url1.81-dev
  libmozjs-102-dev libseccomp-dev libpq-dev
)

# With the client library and the tidings command.
BUILD_PACKAGES=("${DAEMON_PACKAGES[@]}" libgrpc++-dev)

# Everything that CMake looks for with TIDINGS_BUILD_TESTS on, the benchmark's drivers included.
TEST_PACKAGES=("${BUILD_PACKAGES[@]}" catch2 librapidcheck-dev librabbitmq-dev openssl curl git)

# For the tests of table exports, which start servers of their own.
POSTGRES_PACKAGES=(postgresql-15)

# For the console's tests.
BROWSER_PACKAGES=(chromium fonts-dejavu-core)
TEST_PACKAGES+=(iproute2 groff-base) # For the tests of the manual.

# Google's Go and C++ clients, for scripts/test --all.
GO_CLIENT_PACKAGES=(golang-go golang-google-cloud-dev)
CPP_CLIENT_CONDA_PACKAGES=(libgoogle-cloud-pubsub-devel=3)

# The newest of what the client library is built on, for the same. gRPC's package looks for zlib.
NEW_GRPC_CONDA_PACKAGES=(libgrpc libprotobuf libabseil zlib)

# gcloud and OpenTofu, for the same. With the provider they take 1.3 GB.
ADMIN_TOOL_CONDA_PACKAGES=(google-cloud-sdk opentofu terraform-provider-google)

# An S3-compatible server, for the same.
OBJECT_STORE_CONDA_PACKAGES=(seaweedfs)

# Clang and its libFuzzer, for scripts/fuzz. LLVM's symbolizer names the lines in a report.
FUZZ_PACKAGES=("${DAEMON_PACKAGES[@]}" clang-19 libclang-rt-19-dev llvm-19)

LINT_PACKAGES=("${TEST_PACKAGES[@]}" clang-format-19 clang-tidy-19 shellcheck mypy golang-go)
LINT_CONDA_PACKAGES=(ruff)

# For the Helm chart and the release workflow, in scripts/lint and scripts/test --all.
DEPLOY_CONDA_PACKAGES=(kubernetes-helm actionlint)

# For the compose file's load balancer, which scripts/test --all unpacks.
HAPROXY_LIBRARY_PACKAGES=(liblua5.3-0 libopentracing-c-wrapper0)
