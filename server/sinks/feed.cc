#include "server/sinks/feed.h"

#include "server/resource/limits.h"

namespace tidings {
namespace {

constexpr Duration kSinkLease = kMaxAckDeadline + std::chrono::minutes(1);

// Each batch of acks costs a commit, so those that hold nothing up wait this long for company.
constexpr Duration kAckDelay = std::chrono::milliseconds(10);

// Sorts `runs`, and joins neighbours.
std::vector<AckRun> Joined(std::vector<AckRun> runs) {
  std::ranges::sort(runs, {}, [](const AckRun& run) { return run.range.begin; });
  std::vector<AckRun> joined;
  for (const AckRun& run : runs) {
    if (!joined.empty() && joined.back().range.end == run.range.begin &&
        joined.back().lease == run.lease && joined.back().ordered == run.ordered) {
      joined.back().range.end = run.range.end;
    } else {
      joined.push_back(run);
    }
  }
  return joined;
}

}  // namespace

Feed::Feed(Broker& broker, const Runtime& runtime, std::shared_ptr<Strand> strand,
           RecordPtr subscription, Listener& listener)
    : broker_(broker),
      runtime_(runtime),
      strand_(std::move(strand)),
      subscription_(std::move(subscription)),
      listener_(listener),
      mandate_(broker, subscription_->partition()),
      flush_timer_(strand_->MakeTimer([this] { Flush(); })) {}

void Feed::Ask(Amount limit) {
  auto deliver = OnStrand(strand_, [this](const Delivery& got) { Deliver(got); });
  auto ended = OnStrand(strand_, [this](const absl::Status& status) {
    ask_.reset();
    listener_.OnAskEnd(mandate_.holds() ? status : Unavailable("the topic may have moved"));
  });
  ask_ = broker_.AddConsumer(subscription_, {.kind = Consumer::Kind::kSink,
                                             .limit = limit,
                                             .ack_deadline = kSinkLease,
                                             .deliver = std::move(deliver),
                                             .ended = std::move(ended)});
}

void Feed::Deliver(const Delivery& delivery) {
  mandate_.holds() ? listener_.OnDelivery(delivery) : GiveBack(delivery);
}

void Feed::WithdrawAsk() {
  if (ask_) ask_->Close();
}

void Feed::Settle(const AckRun& run, Outcome outcome) {
  settled_.at(static_cast<std::size_t>(outcome)).push_back(run);
  flush_is_due_ = true;
  const bool can_wait = outcome == Outcome::kAck && !run.ordered;
  flush_timer_->FireBy(runtime_.now().instant + (can_wait ? kAckDelay : Duration::zero()));
}

void Feed::GiveBack(const Delivery& delivery) {
  for (const SelectedRun& run : delivery.grant.runs)
    Settle(delivery.AckRunOf(run), Outcome::kUnsent);
}

void Feed::Fail(const AckRun& run, FailureCause cause) {
  Send({.runs = {run}, .deadline = Duration::zero(), .cause = std::move(cause)});
}

void Feed::Flush() {
  flush_is_due_ = false;
  for (const Outcome outcome : {Outcome::kAck, Outcome::kNack, Outcome::kUnsent}) {
    std::vector<AckRun>& runs = settled_.at(static_cast<std::size_t>(outcome));
    if (runs.empty()) continue;
    LeaseChange change{.runs = Joined(std::exchange(runs, {})),
                       .gives_back = outcome == Outcome::kUnsent};
    if (outcome != Outcome::kAck) change.deadline = Duration::zero();
    Send(std::move(change));
  }
}

// It fails only if the leases are gone: with the subscription, or with the topic's memory.
void Feed::Send(LeaseChange change) {
  ++unanswered_;
  auto answered = [this, acked = change.deadline ? std::vector<AckRun>() : change.runs](
                      const absl::StatusOr<std::vector<Refusal>>& refusals) {
    if (refusals.ok() && !acked.empty()) listener_.OnAcked(acked);
    if (--unanswered_ == 0) listener_.OnSettled();
  };
  broker_.ChangeLeases(subscription_, std::move(change), OnStrand(strand_, std::move(answered)));
}

}  // namespace tidings
