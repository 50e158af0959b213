#include "server/broker/consumer_relay.h"

#include "server/broker/broker.h"
#include "server/topic/topic.h"

namespace tidings {
namespace {

// The most that a consumer loses of its ack deadline.
constexpr std::chrono::seconds kTimeBetweenRenewals{1};

constexpr std::chrono::seconds kPauseAfterTransformFault{1};

std::vector<AckRun> LeasesOf(const Delivery& delivery) {
  std::vector<AckRun> leases;
  leases.reserve(delivery.grant.runs.size());
  for (const SelectedRun& run : delivery.grant.runs) leases.push_back(delivery.AckRunOf(run));
  return leases;
}

LeaseChange Sorted(LeaseChange change) {
  std::ranges::sort(change.runs, {}, [](const AckRun& run) { return run.range.begin; });
  return change;
}

// What the error quotes, such as an exception's text, may come from the message.
FailureCause TransformFailure(std::string_view error) {
  return {FailureCause::Stage::kTransform, std::string(error), error.find(": \"")};
}

// A change fails only if its leases are gone, and the messages then come again.
void IgnoreRefusals(const absl::StatusOr<std::vector<Refusal>>&) {}

}  // namespace

ConsumerRelay::ConsumerRelay(Broker& broker, RecordPtr subscription, ConsumerId id,
                             Consumer consumer)
    : broker_(broker),
      subscription_(std::move(subscription)),
      id_(id),
      consumer_(std::move(consumer)),
      ack_deadline_(consumer_.ack_deadline.value_or(Duration::zero())),
      latest_(subscription_) {}

Consumer ConsumerRelay::StandIn() {
  return {consumer_.kind, consumer_.limit, consumer_.ack_deadline,
          std::bind_front(&ConsumerRelay::OnDelivery, shared_from_this()),
          std::bind_front(&ConsumerRelay::OnEnded, shared_from_this())};
}

void ConsumerRelay::OnDelivery(Delivery delivery) {
  RecordPtr current = broker_.catalog().Find(NameOf(subscription_->resource));
  if (current && current->subscription_id() == delivery.subscription) latest_ = std::move(current);
  if (!has_strand_) {
    if (!AnyEnabled(TransformsOf(latest_->resource))) return consumer_.deliver(std::move(delivery));
    if (has_ended_directly_) return GiveBack(delivery);  // It waited for a commit.
    strand_ = broker_.runtime().MakeStrand();
    has_strand_ = true;
  }
  OnStrand(strand_, std::bind_front(&ConsumerRelay::Hold, shared_from_this()))(std::move(delivery),
                                                                               latest_);
}

void ConsumerRelay::OnEnded(absl::Status status) {
  has_ended_directly_ = !has_strand_;
  if (has_ended_directly_) return consumer_.ended(std::move(status));
  strand_->Post([self = shared_from_this(), status = std::move(status)] {
    self->stand_in_end_ = status;
    self->Advance();
  });
}

// The stand-in may be attached again just after the caller has told the subscription.
void ConsumerRelay::Want(Wish wish) {
  if (wish_ != Wish::kClose) wish_ = wish;
  if (!has_strand_) return;
  strand_->Post([self = shared_from_this()] {
    self->OnSubscription([id = self->id_](Subscription& subscription) {
      subscription.EndConsumer(id, absl::OkStatus());
    });
    self->Advance();
  });
}

void ConsumerRelay::Hold(Delivery delivery, const RecordPtr& subscription) {
  if (is_finished_) return GiveBack(delivery);
  lease_ = std::chrono::seconds(subscription->resource.subscription().ack_deadline_seconds());
  TransformJob job = JobFor(subscription, delivery);
  const auto held = held_.emplace_back(std::make_shared<Held>());
  held->delivery = std::move(delivery);
  job.abandoned = {held, &held->is_abandoned};
  broker_.transformer().Run(
      std::move(job),
      OnStrand(strand_, [self = shared_from_this(), held](absl::StatusOr<TransformItems> results) {
        held->results = std::move(results);
        self->Advance();
      }));
  Advance();
}

void ConsumerRelay::Advance() {
  if (is_finished_) return;
  if (stand_in_end_ && (!stand_in_end_->ok() || wish_ == Wish::kClose))
    return Finish(*stand_in_end_);
  if (!timer_) timer_ = strand_->MakeTimer([self = shared_from_this()] { self->Advance(); });
  const Instant now = broker_.runtime().now().instant;
  for (; !held_.empty() && (held_.front()->results || held_.front()->is_abandoned);
       held_.pop_front())
    Conclude(*held_.front(), now);
  RenewLeases(now);
  AskForMore(now);
}

void ConsumerRelay::Conclude(Held& held, Instant now) {
  Delivery& delivery = held.delivery;
  Withheld withheld;
  if (!held.is_abandoned && held.results->ok()) {
    withheld = TakeResults(**held.results, delivery);
  } else {
    withheld.untried = LeasesOf(delivery);
    if (!held.is_abandoned) withheld.fault = held.results->status();
    delivery.grant.runs.clear();
  }
  if (!withheld.fault.ok()) paused_until_ = now + kPauseAfterTransformFault;
  Settle(std::move(withheld), delivery);
  if (!delivery.grant.runs.empty()) return consumer_.deliver(std::move(delivery));
  if (consumer_.kind == Consumer::Kind::kStream) {
    ++owed_credits_;
  } else {
    needs_another_turn_ = true;
  }
}

void ConsumerRelay::GiveBack(const Delivery& delivery) const {
  Settle({.untried = LeasesOf(delivery)}, delivery);
}

void ConsumerRelay::Settle(Withheld withheld, const Delivery& delivery) const {
  // Exactly-once takes a key's acks only in order, and the consumer has yet to ack what came
  // before.
  if (delivery.policy.exactly_once && delivery.policy.ordered && !withheld.dropped.empty()) {
    OnSubscription([dropped = std::move(withheld.dropped)](Subscription& subscription) {
      for (const AckRun& run : dropped) {
        if (run.lease >= subscription.ledger().first_valid_lease) subscription.Drop(run.range);
      }
    });
  } else {
    ChangeLeases({.runs = std::move(withheld.dropped)});
  }
  if (!withheld.failed.empty()) {
    OnSubscription([failed = std::move(withheld.failed)](Subscription& subscription) {
      for (const auto& [error, runs] : failed) {
        subscription.ChangeLeases(
            Sorted({.runs = runs, .deadline = Duration::zero(), .cause = TransformFailure(error)}),
            IgnoreRefusals);
      }
    });
  }
  if (!withheld.fault.ok()) {
    OnSubscription([cause = TransformFailure(MessageOf(withheld.fault)),
                    now = broker_.runtime().now().wall](Subscription& subscription) {
      subscription.activity().NoteFailure(cause, now);
    });
  }
  ChangeLeases(
      {.runs = std::move(withheld.untried), .deadline = Duration::zero(), .gives_back = true});
}

void ConsumerRelay::AskForMore(Instant now) {
  const bool is_paused = now < paused_until_;
  const bool turn_is_over = stand_in_end_ && held_.empty();
  if (turn_is_over && (!needs_another_turn_ || wish_ != Wish::kGoOn ||
                       (is_paused && consumer_.kind == Consumer::Kind::kImpatientPull))) {
    return Finish(*stand_in_end_);
  }
  if (is_paused) return timer_->FireBy(paused_until_);
  for (; owed_credits_ > 0; --owed_credits_)
    OnSubscription([id = id_](Subscription& subscription) { subscription.Credit(id); });
  if (!turn_is_over) return;
  stand_in_end_.reset();
  needs_another_turn_ = false;
  broker_.Attach(subscription_, id_, StandIn());
}

void ConsumerRelay::RenewLeases(Instant now) {
  if (now >= renew_at_) {
    const Duration chosen = ack_deadline_;
    for (const std::shared_ptr<Held>& held : held_) {
      ChangeLeases({.runs = LeasesOf(held->delivery),
                    .deadline = chosen > Duration::zero() ? chosen : lease_});
      AbandonIfVoid(held);
    }
  }
  if (now >= renew_at_ || held_.empty()) renew_at_ = kNever;
  if (!held_.empty()) renew_at_ = std::min(renew_at_, now + kTimeBetweenRenewals);
  timer_->FireBy(renew_at_);
}

// A model can take a minute, in which a seek, a pause or a deletion may have been confirmed.
void ConsumerRelay::AbandonIfVoid(const std::shared_ptr<Held>& held) {
  Reply<absl::Status> verdict =
      OnStrand(strand_, [self = shared_from_this(), held](const absl::Status& status) {
        if (status.ok()) return;
        held->is_abandoned = true;
        self->Advance();
      });
  OnSubscription([runs = LeasesOf(held->delivery),
                  verdict = std::move(verdict)](Subscription& subscription) mutable {
    bool is_leased = false;
    for (const AckRun& run : runs) {
      subscription.ledger().leases.runs().ForEachIn(
          run.range,
          [&](SequenceRange, const Lease& lease) { is_leased |= lease.id == run.lease; });
    }
    verdict(is_leased && !subscription.ledger().paused ? absl::OkStatus() : absl::CancelledError());
  });
}

void ConsumerRelay::Finish(const absl::Status& status) {
  is_finished_ = true;
  for (const std::shared_ptr<Held>& held : std::exchange(held_, {})) {
    held->is_abandoned = true;
    GiveBack(held->delivery);
  }
  timer_.reset();
  consumer_.deliver = nullptr;
  consumer_.ended(status);
}

void ConsumerRelay::ChangeLeases(LeaseChange change) const {
  if (!change.runs.empty())
    broker_.ChangeLeases(subscription_, Sorted(std::move(change)), IgnoreRefusals);
}

void ConsumerRelay::OnSubscription(Callback<Subscription&> task) const {
  Session(broker_.hosts(), subscription_, id_).Run(std::move(task));
}

}  // namespace tidings
