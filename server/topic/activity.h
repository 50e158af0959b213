// What a loaded subscription remembers for its statistics alone.
#pragma once

#include <absl/status/status.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/sequence.h"
#include "core/time.h"
#include "server/delivery/picking.h"
#include "server/topic/consumer.h"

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
  MessageId oldest_id = 0;
  Sequence log_end{};
  std::uint64_t log_bytes = 0;  // Of all messages before `log_end`.
};

// Tells which leases and acks are slow, from a few of the times at which leases were granted. It
// may notice one a few seconds late.
class AckPace {
 public:
  // Google's bound on the time from delivery to ack, for a subscription to count as healthy.
  static constexpr std::chrono::seconds kSlow{30};

  void NoteLease(LeaseId lease, Instant now);
  void NoteAcks(std::span<const AckRun> runs, Instant now);

  bool IsSlow(LeaseId lease, Instant now) const;

  // These are kLongAgo if there has been none.
  Instant last_lease() const { return marks_.empty() ? kLongAgo : marks_.back().time; }
  Instant last_ack() const { return last_ack_; }
  Instant last_slow_minute() const;  // In which over one ack in a thousand was slow.

 private:
  // The last lease of a few seconds.
  struct Mark {
    LeaseId lease;
    Instant time;
  };

  struct Minute {
    Instant end = kLongAgo;
    std::uint64_t acks = 0;
    std::uint64_t slow_acks = 0;
  };

  std::vector<Mark> marks_;  // Oldest first.
  Instant next_mark_ = kLongAgo;
  Minute minute_;
  Instant last_ack_ = kLongAgo;
  Instant earlier_slow_minute_ = kLongAgo;
};

struct Activity {
  struct SinkError {
    std::string message;
    WallTime time;
    bool is_of_transform = false;
  };

  void NoteGrant(const Grant& grant, Instant now);
  void NoteFailure(const FailureCause& cause, WallTime now);

  std::uint64_t delivered = 0;
  std::uint64_t redelivered = 0;
  AckPace pace;
  Instant last_pull = kLongAgo;  // When a consumer that is no stream last left.
  Instant last_seek = kLongAgo;
  Instant last_overload = kLongAgo;  // As seen by whoever asked for the health score.
  std::optional<SinkError> last_sink_error;
  BacklogSize last_size;
};

}  // namespace tidings
