#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tests/bench/drivers/load/run.h"
#include "tests/bench/drivers/pubsub/features.h"
#include "tests/bench/drivers/pubsub/ordering.h"
#include "tests/bench/drivers/pubsub/records.h"

namespace tidings::bench::pubsub {

// The parts of a delivery that are checked.
struct Delivered {
  std::string_view data;
  std::string_view ordering_key;
  std::uint64_t attribute_count = 0;
};

// Verifies and tallies the deliveries of one subscription, or of all its shards together.
class DeliveryCheck {
 public:
  DeliveryCheck(Run& run, const Features& features, const OrderingKeys& keys,
                std::uint64_t subscription);

  // Returns the ack id in an encoded ReceivedMessage. Fails the run if anything in it is wrong.
  std::string_view Receive(std::string_view received_message, std::uint64_t shard);
  // The same, for a delivery that is already decoded.
  void Receive(const Delivered& delivery, std::uint64_t shard = 0);

 private:
  const Run& run_;
  const Features& features_;
  const std::uint64_t attribute_count_;
  const Records records_;
  std::string payload_;
  Tally& tally_;
  OrderCheck order_;
};

}  // namespace tidings::bench::pubsub
