// Ack ids describe themselves, so that an ack needs no look-up by text and works after a restart.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/sequence.h"

namespace tidings {

enum class SubscriptionId : std::uint64_t {};

// One response's worth of deliveries. A subscription's lease ids only rise.
enum class LeaseId : std::uint64_t { kNone = 0 };

constexpr LeaseId Successor(LeaseId id) { return LeaseId{static_cast<std::uint64_t>(id) + 1}; }

// The ack ids of consecutive messages that were delivered together.
struct AckRun {
  SequenceRange range;
  LeaseId lease = LeaseId::kNone;
  bool ordered = false;  // They were delivered under an ordering key.
};

struct AckId {
  SubscriptionId subscription;
  AckRun run;  // Of one message.
};

inline constexpr std::size_t kAckIdBytes = 30;

// Writes the ack ids of a run.
class AckIdWriter {
 public:
  AckIdWriter(SubscriptionId subscription, const AckRun& run);

  // Writes kAckIdBytes characters, and returns their end.
  char* Write(Sequence sequence, char* out) const;

 private:
  std::array<char, kAckIdBytes> text_{};
};

// Reads ack ids. It is quickest when neighbours came in one response.
class AckIdReader {
 public:
  // Nothing if `text` is not an ack id. `text` must outlive the next call.
  std::optional<AckId> Read(std::string_view text);

 private:
  std::string_view known_prefix_;
  AckId known_{};
};

}  // namespace tidings
