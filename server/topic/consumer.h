// What a subscriber, of any kind, and a subscription say to each other.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/byte_budget.h"
#include "core/reply.h"
#include "server/delivery/picking.h"
#include "server/delivery/settling.h"

namespace tidings {

// Whether a response should share the run's batch and not copy from it. It should if the messages
// are large, and the batch that it then keeps in memory is not much larger than they are.
inline bool SharesBatch(const SelectedRun& run) {
  constexpr std::size_t kMinSharedBytes = 8 << 10;
  const std::size_t bytes = run.batch.index->BytesOf(run.range);
  return bytes >= run.range.size() * kMinSharedBytes && run.batch.payload.size() <= 8 * bytes;
}

// The most that a response copies for the run, with ack ids, message ids, times, tags and lengths.
inline std::size_t CopiedBytesOf(const SelectedRun& run) {
  constexpr std::size_t kMaxWrappingBytes = 104;
  return run.range.size() * kMaxWrappingBytes +
         (SharesBatch(run) ? 0 : run.batch.index->BytesOf(run.range));
}

inline std::size_t ResponseMemoryOf(const Grant& grant) {
  std::size_t bytes = 0;
  for (const SelectedRun& run : grant.runs)
    bytes += CopiedBytesOf(run) + (SharesBatch(run) ? run.batch.payload.size() : 0);
  return bytes;
}

struct Delivery {
  AckRun AckRunOf(const SelectedRun& run) const {
    return {run.range, grant.lease, run.key != KeyHash::kNone};
  }

  SubscriptionId subscription{};
  DeliveryPolicy policy;
  Grant grant;
  Reservation memory;  // For its response. Hold it until that is written.
  // Rises with each seek, and lasts across restarts.
  LeaseId first_valid_lease = LeaseId::kNone;
};

// Its callbacks run on the topic's strand, and must not block.
struct Consumer {
  enum class Kind : std::uint8_t {
    kStream,         // Takes a delivery for each credit, until it is closed.
    kPull,           // Ends after one delivery.
    kImpatientPull,  // Ends with none, too, if nothing is ready.
    kSink,           // As kPull, for push and exports. Its waiting is not activity.
  };

  Kind kind = Kind::kStream;
  Amount limit;                          // On what it may have outstanding.
  std::optional<Duration> ack_deadline;  // In place of the subscription's.
  std::function<void(Delivery)> deliver;
  Reply<absl::Status> ended;  // OK if it has had its turn, or was closed.
};

// Why the broker itself failed messages. Statistics show it, and so does a dead letter.
struct FailureCause {
  enum class Stage : std::uint8_t { kExport, kTransform };

  Stage stage = Stage::kExport;
  std::string message;
  // How much of that statistics show. Whoever reads them may have no right to the messages.
  std::size_t shown_bytes = std::string::npos;
};

struct LeaseChange {
  std::vector<AckRun> runs;          // In order of sequence.
  std::optional<Duration> deadline;  // Nothing means an ack.
  bool gives_back = false;  // With a zero deadline: nobody tried them, so this was no attempt.
  std::optional<FailureCause> cause;  // With a zero deadline.
};

using LeaseChangeReply = Reply<absl::StatusOr<std::vector<Refusal>>>;

}  // namespace tidings
