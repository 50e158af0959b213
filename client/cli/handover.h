#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <span>
#include <string_view>

#include "client/cli/interruption.h"

namespace tidings::cli {

struct Handover {
  std::size_t records = 0;  // From the first: written and, with a pipe, read out of it.
  absl::Status status;      // OK if that is all of them.
};

// Writes the records of `text`, which end at `ends`, to standard output. An interruption stops it
// between two records. If the reader has gone, none counts: it may have dropped what it read.
Handover HandOver(std::string_view text, std::span<const std::size_t> ends,
                  const Interruption& interruption);

}  // namespace tidings::cli
