#include "server/topic/replay.h"

#include <array>

namespace tidings {

void Replay::SeekToTime(SubscriptionId id, WallTime time, Reply<absl::Status> reply) {
  Journal& journal = context_.journal;
  if (context_.log.IsAllBefore(time)) {
    return journal.ReplyAfterCommit(std::move(reply), SeekToSequence(id, context_.log.next()));
  }
  // Publish times never go back, so once the log so far is durable the answer cannot change.
  journal.AfterCommit([this, id, time, reply = std::move(reply)]() mutable {
    context_.log.FindTime(time, [this, id, reply = std::move(reply)](
                                    const absl::StatusOr<TopicLog::Boundary>& boundary) mutable {
      context_.journal.ReplyAfterCommit(
          std::move(reply),
          boundary.ok() ? SeekToSequence(id, boundary->sequence) : boundary.status());
    });
  });
}

void Replay::SeekToSnapshot(SubscriptionId id, std::uint64_t snapshot, Reply<absl::Status> reply) {
  context_.journal.ReplyAfterCommit(std::move(reply),
                                    SeekToSet(id, members_.FindSnapshot(snapshot)));
}

void Replay::CaptureBacklog(SubscriptionId id, Callback<absl::StatusOr<Capture>> done) {
  constexpr std::chrono::days kLongestLife{7};
  constexpr std::chrono::hours kShortestLife{1};
  const absl::StatusOr<Subscription*> before = FindAttached(id);
  if (!before.ok()) return done(before.status());
  const Sequence oldest = (*before)->holdings().backlog().First();
  context_.log.Read(
      oldest, Detail::kIndex, 1,
      [=, this, done = std::move(done)](const absl::StatusOr<std::vector<Batch>>& found) mutable {
        const absl::StatusOr<Subscription*> subscription = FindAttached(id);
        if (!found.ok() || !subscription.ok())
          return done(found.ok() ? subscription.status() : found.status());
        const Holdings& holdings = (*subscription)->holdings();
        if (holdings.backlog().First() < oldest)
          return CaptureBacklog(id, std::move(done));  // A seek came between.

        const WallTime now = context_.now().wall;
        const WallTime expiry =
            (found->empty() ? now : std::min(now, found->front().index->publish_time)) +
            kLongestLife;
        if (expiry - now < kShortestLife) {
          return done(
              FailedPrecondition("the snapshot would expire within an hour, because the oldest "
                                 "unacknowledged message is "
                                 "nearly 7 days old; acknowledge it, or seek past it"));
        }
        done(Capture{holdings.BacklogAndFuture(context_.log.next()), expiry});
      });
}

absl::StatusOr<Subscription*> Replay::FindAttached(SubscriptionId id) const {
  Subscription* subscription = members_.FindSubscription(id);
  if (subscription == nullptr) return NotFound("the subscription has just been deleted");
  if (subscription->settings().detached) return subscription->settings().pull_refusal;
  return subscription;
}

absl::Status Replay::SeekToSequence(SubscriptionId id, Sequence sequence) {
  TIDINGS_ASSIGN_OR_RETURN(const Subscription* subscription, FindAttached(id));
  MessageSet backlog =
      Retained(std::array{&subscription->holdings()}, std::array{&retention_.retained()});
  backlog.Remove({backlog.First(), sequence});
  return SeekToSet(id, &backlog);
}

absl::Status Replay::SeekToSet(SubscriptionId id, const MessageSet* backlog) {
  TIDINGS_ASSIGN_OR_RETURN(Subscription * subscription, FindAttached(id));
  if (backlog == nullptr) return NotFound("the snapshot has just been deleted");
  subscription->Seek(*backlog);
  retention_.CheckAllAges();
  return absl::OkStatus();
}

}  // namespace tidings
