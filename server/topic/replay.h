#pragma once

#include "server/topic/members.h"
#include "server/topic/retention.h"

namespace tidings {

// Seeks, and the snapshots that they go to. Neither reads a payload.
class Replay {
 public:
  // The messages of a new snapshot, and when it expires.
  struct Capture {
    MessageSet held;
    WallTime expiry;
  };

  Replay(TopicContext& context, Members& members, Retention& retention)
      : context_(context), members_(members), retention_(retention) {}

  void SeekToTime(SubscriptionId id, WallTime time, Reply<absl::Status> reply);
  void SeekToSnapshot(SubscriptionId id, std::uint64_t snapshot, Reply<absl::Status> reply);

  // Nothing retains the capture, so add it to the members before `done` returns.
  void CaptureBacklog(SubscriptionId id, Callback<absl::StatusOr<Capture>> done);

 private:
  absl::StatusOr<Subscription*> FindAttached(SubscriptionId id) const;
  absl::Status SeekToSequence(SubscriptionId id, Sequence sequence);
  absl::Status SeekToSet(SubscriptionId id, const MessageSet* backlog);

  TopicContext& context_;
  Members& members_;
  Retention& retention_;
};

}  // namespace tidings
