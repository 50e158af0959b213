# Configures and builds the presets of CMakePresets.json. Source it after common.sh.
# shellcheck shell=bash

# configure_preset PRESET [CMAKE_ARGUMENT...]
configure_preset() {
  quietly cmake -S "$ROOT" --preset "$@"
}

# build_preset PRESET [CMAKE_ARGUMENT...]
# One job a core: Ninja's default of two more only adds to the compilers' memory.
build_preset() {
  cmake --build "$ROOT/build/$1" --parallel "$(nproc)" "${@:2}" >&2
}
