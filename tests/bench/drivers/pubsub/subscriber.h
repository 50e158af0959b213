#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "tests/bench/drivers/load/run.h"
#include "tests/bench/drivers/pubsub/acker.h"
#include "tests/bench/drivers/pubsub/delivery_check.h"
#include "tests/bench/drivers/pubsub/features.h"
#include "tests/bench/drivers/pubsub/ordering.h"
#include "tests/bench/drivers/pubsub/pull_stream.h"
#include "tests/bench/drivers/pubsub/rpc.h"

namespace tidings::bench::pubsub {

// Receives, verifies and acks the messages of all the run's subscriptions. It lives on the loop.
class Subscriber {
 public:
  // Starts opening the streams, unless the run only publishes or receives over HTTP.
  Subscriber(Run& run, const Features& features, const OrderingKeys& keys, EventLoop& loop);

  // Runs the loop until the server has had time to attach every stream.
  void AwaitStreams();

  // Sends the acks that are due. Returns true once every message is received and acked.
  bool Advance();

 private:
  void OpenStream(const std::string& subscription_path, DeliveryCheck& check, std::uint64_t shard);
  void KeepPulling(Channel& channel, const grpc::Slice& request,
                   const PullStream::OnMessage& on_message);
  std::string FirstRequest(const std::string& subscription_path) const;

  const Run& run_;
  const Features& features_;
  EventLoop& loop_;
  AckSchedule ack_schedule_;
  std::deque<Channel> channels_;
  std::deque<DeliveryCheck> checks_;
  std::deque<Acker> ackers_;
  std::deque<PullStream> streams_;
};

}  // namespace tidings::bench::pubsub
