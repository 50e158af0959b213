#include "server/api/consumer_call.h"

namespace tidings {

void ConsumerCall::OnEnd() {
  finished_ = true;
  if (session_) session_->Close();
  session_.reset();
}

void ConsumerCall::StartConsuming(RecordPtr subscription, Consumer::Kind kind, Amount limit,
                                  std::optional<Duration> ack_deadline) {
  subscription_ = std::move(subscription);
  tenancy_ = broker_.hosts().TenancyOf(subscription_->partition());
  auto deliver = [self = shared_from_this()](Delivery delivery) {
    self->call_->strand()->Post([self, delivery = std::move(delivery)]() mutable {
      rpc::Escort escort = self->EscortFor(delivery);
      if (self->finished_) return escort.if_unsent();
      self->OnDelivery(delivery, std::move(escort));
    });
  };
  auto ended =
      OnStrand(call_->strand(), [self = shared_from_this(), kind](const absl::Status& status) {
        if (kind != Consumer::Kind::kStream)
          self->subscription_->meters->calls.Add({status.code()});
        self->session_.reset();
        if (!self->finished_) self->OnConsumerEnd(status);
      });
  session_ = broker_.AddConsumer(subscription_,
                                 {kind, limit, ack_deadline, std::move(deliver), std::move(ended)});
}

void ConsumerCall::Finish(const absl::Status& status) {
  call_->Finish(status);
  ConsumerCall::OnEnd();
}

// Messages that nobody will ever see need not wait out their deadline.
rpc::Escort ConsumerCall::EscortFor(Delivery& delivery) const {
  LeaseChange change{.deadline = Duration::zero(), .gives_back = true};
  change.runs.reserve(delivery.grant.runs.size());
  for (const SelectedRun& run : delivery.grant.runs) change.runs.push_back(delivery.AckRunOf(run));
  return {std::move(delivery.memory), [&broker = broker_, subscription = subscription_,
                                       tenancy = tenancy_, change = std::move(change)]() mutable {
            std::ranges::sort(change.runs, {}, [](const AckRun& run) { return run.range.begin; });
            broker.ChangeLeases(subscription, std::move(change),
                                [](const absl::StatusOr<std::vector<Refusal>>&) {});
          }};
}

}  // namespace tidings
