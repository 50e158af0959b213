# The repository's root and the helpers that every script uses. Source it.
# shellcheck shell=bash

# shellcheck disable=SC2034 # The scripts that source this file read it.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

announce() {
  echo "==> $*" >&2
}

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

has_command() {
  command -v "$1" >/dev/null
}

# Runs a command and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return 0
  echo "$output" >&2
  return 1
}
