#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

#include "tidings/message.h"

namespace tidings::inline client_v1 {

class SubscriberCore;
struct LeasedMessage;

struct SubscriberOptions {
  // Bounds on the deliveries that Receive() has handed out and that are not settled. The broker is
  // asked to send no more than that. A lone message may exceed the bytes.
  std::size_t max_outstanding_messages = 1000;
  std::size_t max_outstanding_bytes = 64 << 20;

  // With more than one, the handler of Receive() must be thread-safe.
  int handler_threads = 1;

  // How soon the messages of a subscriber that died go to another: 10 to 600 seconds. Leases are
  // renewed by this much until the delivery is settled or `max_lease` has passed.
  std::chrono::seconds lease = std::chrono::seconds{20};
  std::chrono::seconds max_lease = std::chrono::hours{1};

  // A stream that is silent this long is pinged, and replaced if half as long brings no answer.
  std::chrono::milliseconds keepalive = std::chrono::seconds{30};
  // How long Receive() tries to reach the broker before it fails. Without a value, for ever.
  std::optional<std::chrono::milliseconds> reconnect_timeout;
  // How long a stop or a Flush() waits for the broker to confirm acks.
  std::chrono::milliseconds flush_timeout = std::chrono::seconds{10};
};

// One delivery of a message, leased until it is settled by an ack or a nack. Dropping it nacks.
//
// It may be moved to any thread and settled at any time, even after its Subscriber is gone.
// Settling it again does nothing.
class Delivery {
 public:
  Delivery(Delivery&&) noexcept = default;
  Delivery& operator=(Delivery&& other) noexcept;
  ~Delivery();

  // Requires that the delivery has not been moved to another.
  const ReceivedMessage& message() const;

  // These return at once, and the broker is told in the background.
  void Ack() &&;
  // The message comes again. So do later ones of its key, which Receive() holds back until then.
  void Nack() &&;
  // As Nack(), for a message that was not tried. With Tidings it costs no attempt and no backoff.
  void GiveBack() &&;

  // The result is OK once the broker has the ack. With exactly-once delivery the message then never
  // comes again, and FAILED_PRECONDITION means that the lease had ended, so it does.
  std::future<absl::Status> AckWithResult() &&;

 private:
  friend class SubscriberCore;
  friend std::future<absl::Status> AckAll(std::span<Delivery> deliveries);
  Delivery(std::shared_ptr<SubscriberCore> core, std::shared_ptr<LeasedMessage> leased)
      : core_(std::move(core)), leased_(std::move(leased)) {}

  std::shared_ptr<SubscriberCore> core_;  // Null once settled.
  std::shared_ptr<LeasedMessage> leased_;
};

// Acks those that are not yet settled, for less than it costs one by one. The result is the first
// failure, as for AckWithResult(), and may be dropped.
std::future<absl::Status> AckAll(std::span<Delivery> deliveries);

struct PullOptions {
  int max_messages = 100;  // The broker may return fewer, and returns at most 1,000.
  // How long to wait for a first message. Zero takes only what is ready.
  std::chrono::milliseconds wait = std::chrono::seconds{10};
};

// Takes messages from one subscription. Thread-safe, but it runs one Receive at a time.
class Subscriber {
 public:
  using Handler = std::function<void(Delivery)>;
  using BatchHandler = std::function<void(std::span<Delivery>)>;

  // Calls `handler` for each message until `stop` is requested or the subscription fails for good,
  // and reconnects as needed. With ordering, a key's next call starts when its last has returned.
  //
  // Before returning, it gives back the messages that no handler has seen, waits for running
  // handlers, and does a Flush(). If a handler throws, it stops likewise and rethrows.
  absl::Status Receive(const std::stop_token& stop, const Handler& handler);

  // Likewise, but each call gets up to 1,000 messages that are ready, in order, and there is one
  // call at a time. Deliveries that it leaves in the span unsettled are nacked.
  absl::Status ReceiveBatches(const std::stop_token& stop, const BatchHandler& handler);

  // One request for messages. The result is empty if none came in time.
  absl::StatusOr<std::vector<Delivery>> Pull(const PullOptions& options = {});

  // Waits until the broker has all earlier acks and nacks, or for `flush_timeout`. Fails if an ack
  // since the last Flush() never got there. The last of a Subscriber and its deliveries to be
  // destroyed waits likewise.
  absl::Status Flush();

 private:
  friend class Client;
  explicit Subscriber(std::shared_ptr<SubscriberCore> core) : core_(std::move(core)) {}

  std::shared_ptr<SubscriberCore> core_;
};

}  // namespace tidings::inline client_v1
