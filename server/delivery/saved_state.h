// How delivery state leaves for the store and comes back, as keys of one subscription or snapshot.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tidings {

// A key is this letter and a chunk's number.
enum class StatePart : char {
  kBacklog = 'b',     // A bitmap. For a snapshot, what it holds.
  kCursor = 'c',      // stored::SubscriptionCursor or stored::SnapshotCursor. Only chunk 0.
  kFailures = 'f',    // stored::Runs.
  kIdleHours = 'i',   // A number. Only chunk 0.
  kLeases = 'l',      // stored::Runs.
  kReplayable = 'r',  // A bitmap.
  kWinners = 'w',     // stored::Runs.
};

struct SavedChunk {
  StatePart part;
  std::uint64_t number;
  std::string_view bytes;
};

// Takes a changed chunk. No bytes means that the chunk is gone.
using ChunkWriter =
    absl::FunctionRef<void(StatePart part, std::uint64_t number, std::optional<std::string> bytes)>;

}  // namespace tidings
