// What a loaded subscription remembers for its statistics alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/sequence.h"
#include "core/time.h"

namespace tidings {

// A backlog's size at one moment, in parts, so that the next count can reuse most of it.
struct BacklogSize {
  struct Part {
    SequenceRange range;
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
  };

  int generation = 0;       // The ledger's.
  std::vector<Part> parts;  // In order. None is empty.
  Sequence oldest = kEndOfTime;
  WallTime oldest_publish_time;
};

struct Activity {
  struct SinkError {
    std::string message;
    WallTime time;
  };

  std::uint64_t delivered = 0;
  std::uint64_t redelivered = 0;
  std::optional<SinkError> last_sink_error;
  BacklogSize last_size;
};

}  // namespace tidings
