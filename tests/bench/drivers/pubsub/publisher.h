#pragma once

#include <atomic>
#include <vector>

#include "tests/bench/drivers/load/run.h"
#include "tests/bench/drivers/pubsub/features.h"
#include "tests/bench/drivers/pubsub/ordering.h"
#include "tests/bench/drivers/pubsub/publish_encoder.h"
#include "tests/bench/drivers/pubsub/rpc.h"

namespace tidings::bench::pubsub {

// Sends pipelined Publish calls. As in the official clients, a request has one ordering key, and
// a key has one request in flight.
class Publisher {
 public:
  Publisher(Run& run, const Features& features, const OrderingKeys& keys, Channel& channel,
            EventLoop& loop);

  // Closed loop: sends as many requests as there is room for now. Call it on the loop.
  void PublishWhileRoom();

  // Open loop: sends every request when it is due. Call it on a thread of its own, because the
  // loop's timers tick in milliseconds.
  void PublishOnSchedule();

 private:
  bool NextKeyIsFree() const;
  void Publish(const Batch& batch);
  void OnResponse(const Batch& batch, grpc::ByteBuffer& response);

  Run& run_;
  const Features& features_;
  const OrderingKeys& keys_;
  Channel& channel_;
  EventLoop& loop_;
  const PublishEncoder encoder_;
  std::vector<std::atomic<bool>> key_in_flight_;
};

}  // namespace tidings::bench::pubsub
