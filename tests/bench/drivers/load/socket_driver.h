#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "tests/bench/drivers/load/pending_acks.h"
#include "tests/bench/drivers/load/run.h"

namespace tidings::bench {

// The publishing half of a driver that uses blocking sockets.
class SocketPublisher {
 public:
  virtual ~SocketPublisher() = default;

  virtual void Queue(const Batch& batch) = 0;
  virtual void Flush() = 0;
  // Returns how many more messages the server has confirmed.
  virtual std::uint64_t AwaitConfirms(std::chrono::milliseconds patience) = 0;
};

// The consuming half, one for each subscription. With many topics, it has that subscription of
// each.
class SocketConsumer {
 public:
  virtual ~SocketConsumer() = default;

  // Returns once every message is received and the server has taken its ack.
  virtual void ConsumeAll() = 0;

 protected:
  // How long to wait for input. With no ack to send it is long, or a thousand waking threads would
  // take the server's CPU; the end of publishing cuts it short.
  static std::chrono::milliseconds Patience(const PendingAcks& pending) {
    return std::chrono::milliseconds(pending.empty() ? 1000 : 2);
  }
};

using ConsumerFactory = std::function<std::unique_ptr<SocketConsumer>(std::uint64_t subscription)>;

// Publishes on this thread and consumes on a thread per subscription, then finishes the run.
[[noreturn]] void DriveSockets(Run& run, SocketPublisher& publisher,
                               const ConsumerFactory& make_consumer);

}  // namespace tidings::bench
