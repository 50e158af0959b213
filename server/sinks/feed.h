#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "server/broker/broker.h"
#include "server/sinks/mandate.h"

namespace tidings {

// A sink's end of a subscription: it asks for messages, and settles them in batches.
//
// Its leases outlast any ack deadline, so they never expire under a sink that is still at work. In
// return the sink must settle every message within that deadline.
//
// Use it only on its strand, and destroy it only when it is quiet().
class Feed {
 public:
  enum class Outcome : std::uint8_t {
    kAck,
    kNack,
    kUnsent,  // Counts as no attempt.
  };

  // Its calls come on the strand.
  class Listener {
   public:
    virtual ~Listener() = default;

    virtual void OnDelivery(const Delivery& delivery) = 0;

    // An ask is over, after its delivery if it had one. After an error, wait before the next.
    virtual void OnAskEnd(const absl::Status& status) = 0;

    // These acks are durable.
    virtual void OnAcked(std::span<const AckRun> /*runs*/) {}

    // The broker has answered for all that was settled.
    virtual void OnSettled() = 0;
  };

  Feed(Broker& broker, const Runtime& runtime, std::shared_ptr<Strand> strand,
       RecordPtr subscription, Listener& listener);

  // Deliveries come only while it holds.
  const Mandate& mandate() const { return mandate_; }

  bool asking() const { return ask_.has_value(); }
  bool quiet() const { return !asking() && !flush_is_due_ && unanswered_ == 0; }

  // Asks for one delivery, whenever there are messages. Requires that it is not asking().
  void Ask(Amount limit);

  // A delivery may still be on its way.
  void WithdrawAsk();

  void Settle(const AckRun& run, Outcome outcome);

  // Settles all of it as unsent.
  void GiveBack(const Delivery& delivery);

  // A nack, with the reason for the statistics and a dead letter.
  void Fail(const AckRun& run, FailureCause cause);

 private:
  void Deliver(const Delivery& delivery);
  void Flush();
  void Send(LeaseChange change);

  Broker& broker_;
  const Runtime& runtime_;
  const std::shared_ptr<Strand> strand_;
  const RecordPtr subscription_;
  Listener& listener_;
  const Mandate mandate_;
  std::optional<Session> ask_;
  std::array<std::vector<AckRun>, 3> settled_;  // By outcome.
  const std::unique_ptr<Timer> flush_timer_;
  bool flush_is_due_ = false;
  int unanswered_ = 0;
};

}  // namespace tidings
