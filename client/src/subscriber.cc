#include "tidings/subscriber.h"

#include <algorithm>
#include <utility>

#include "client/src/subscriber_core.h"

namespace tidings::inline client_v1 {

Delivery& Delivery::operator=(Delivery&& other) noexcept {
  Delivery replaced(std::move(other));
  std::swap(core_, replaced.core_);
  std::swap(leased_, replaced.leased_);
  return *this;
}

Delivery::~Delivery() { std::move(*this).Nack(); }

const ReceivedMessage& Delivery::message() const { return leased_->message; }

void Delivery::Ack() && {
  LeasedMessage* const message = leased_.get();
  if (const auto core = std::exchange(core_, nullptr)) core->desk().Ack({&message, 1}, nullptr);
}

void Delivery::Nack() && {
  if (const auto core = std::exchange(core_, nullptr))
    core->desk().Return(Settlement::kNack, *leased_);
}

void Delivery::GiveBack() && {
  if (const auto core = std::exchange(core_, nullptr))
    core->desk().Return(Settlement::kGiveBack, *leased_);
}

std::future<absl::Status> Delivery::AckWithResult() && {
  if (core_) return AckAll({this, 1});
  AckOutcome outcome;
  outcome.Fail(absl::FailedPreconditionError("the delivery is settled already"));
  return outcome.future();
}

std::future<absl::Status> AckAll(std::span<Delivery> deliveries) {
  const auto outcome = std::make_shared<AckOutcome>();
  std::future<absl::Status> result = outcome->future();
  std::vector<LeasedMessage*> messages;
  messages.reserve(deliveries.size());
  for (auto next = deliveries.begin(); next != deliveries.end(); messages.clear()) {
    const std::shared_ptr<SubscriberCore> core = next->core_;
    for (; next != deliveries.end() && next->core_ == core; ++next) {
      messages.push_back(next->leased_.get());
      next->core_.reset();
    }
    if (core) core->desk().Ack(messages, outcome);
  }
  return result;
}

Subscriber Client::MakeSubscriber(std::string_view subscription,
                                  const SubscriberOptions& options) const {
  return Subscriber(std::make_shared<SubscriberCore>(
      connection_, connection_->FullName("subscriptions", subscription), options));
}

absl::Status Subscriber::Receive(const std::stop_token& stop, const Handler& handler) {
  return core_->Receive(stop, handler);
}

absl::Status Subscriber::ReceiveBatches(const std::stop_token& stop, const BatchHandler& handler) {
  return core_->ReceiveBatches(stop, handler);
}

absl::StatusOr<std::vector<Delivery>> Subscriber::Pull(const PullOptions& options) {
  return core_->Pull(options);
}

absl::Status Subscriber::Flush() { return core_->Flush(); }

}  // namespace tidings::inline client_v1
