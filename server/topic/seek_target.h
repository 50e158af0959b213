#pragma once

#include <optional>

#include "core/time.h"

namespace tidings {

// A time or, if there is none, the snapshot with this id.
struct SeekTarget {
  std::optional<WallTime> time;
  std::uint64_t snapshot = 0;
};

}  // namespace tidings
