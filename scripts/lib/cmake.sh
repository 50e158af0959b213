# Configures and builds the presets of CMakePresets.json. Source it after common.sh.
# shellcheck shell=bash

# configure_preset PRESET [CMAKE_ARGUMENT...]
configure_preset() {
  quietly cmake -S "$ROOT" --preset "$@"
}

# configure_with_tests PRESET [CMAKE_ARGUMENT...]
# Turns on what scripts/build may have turned off in the same folder.
configure_with_tests() {
  configure_preset "$@" -DTIDINGS_BUILD_CLIENT=ON -DTIDINGS_BUILD_TESTS=ON
}

# build_preset PRESET [CMAKE_ARGUMENT...]
# One job a core: Ninja's default of two more only adds to the compilers' memory.
build_preset() {
  cmake --build "$ROOT/build/$1" --parallel "$(nproc)" "${@:2}" >&2
}
