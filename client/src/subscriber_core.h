#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "client/src/connection.h"
#include "client/src/desk.h"
#include "client/src/event_loop.h"
#include "client/src/settler.h"
#include "tidings/subscriber.h"

namespace tidings::inline client_v1 {

// What a Subscriber and its unsettled deliveries own together. The methods are as in Subscriber.
class SubscriberCore : public std::enable_shared_from_this<SubscriberCore> {
 public:
  SubscriberCore(std::shared_ptr<Connection> connection, std::string subscription,
                 const SubscriberOptions& options);
  ~SubscriberCore();

  absl::Status Receive(const std::stop_token& stop, const Subscriber::Handler& handler);
  absl::Status ReceiveBatches(const std::stop_token& stop, const Subscriber::BatchHandler& handler);
  absl::StatusOr<std::vector<Delivery>> Pull(const PullOptions& options);
  absl::Status Flush();

  Desk& desk() { return desk_; }

 private:
  // Reads the stream on this thread, while each of `threads` others runs `work`.
  absl::Status Serve(const std::stop_token& stop, int threads, const std::function<void()>& work);
  absl::StatusOr<std::shared_ptr<Arrival>> PullOnce(int max_messages, Instant deadline);

  const std::shared_ptr<Connection> connection_;
  const std::string subscription_;
  const SubscriberOptions options_;
  EventLoop settler_loop_;
  Desk desk_;
  Settler settler_;
  std::atomic<Instant> flush_failed_at_ = Instant::min();
};

}  // namespace tidings::inline client_v1
