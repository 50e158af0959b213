#pragma once

#include <memory>
#include <optional>

#include "server/broker/broker.h"
#include "server/rpc/call.h"

namespace tidings {

// What Pull and StreamingPull share: a call that is a consumer for as long as it lasts.
class ConsumerCall : public rpc::CallHandler, public std::enable_shared_from_this<ConsumerCall> {
 public:
  ConsumerCall(Broker& broker, std::shared_ptr<rpc::Call> call)
      : broker_(broker), call_(std::move(call)) {}

  void OnDrain() override { Finish(rpc::Stopping()); }
  void OnEnd() override;

 protected:
  // These run on the call's strand, and not after it has finished.
  virtual void OnDelivery(const Delivery& delivery, rpc::Escort escort) = 0;
  virtual void OnConsumerEnd(const absl::Status& status) = 0;

  void StartConsuming(RecordPtr subscription, Consumer::Kind kind, Amount limit,
                      std::optional<Duration> ack_deadline);
  void Finish(const absl::Status& status);

  Broker& broker() const { return broker_; }
  rpc::Call& call() const { return *call_; }

  // Both are null before StartConsuming(), and the session after the consumer has ended too.
  const RecordPtr& subscription() const { return subscription_; }
  const Session* session() const { return session_ ? &*session_ : nullptr; }

 private:
  rpc::Escort EscortFor(Delivery& delivery) const;

  Broker& broker_;
  const std::shared_ptr<rpc::Call> call_;
  RecordPtr subscription_;
  // A handover waits until each delivery is sent or given back. Those hold this object.
  TenancyPtr tenancy_;
  std::optional<Session> session_;
  bool finished_ = false;
};

}  // namespace tidings
