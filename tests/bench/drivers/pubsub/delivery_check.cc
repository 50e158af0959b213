#include "tests/bench/drivers/pubsub/delivery_check.h"

#include <optional>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/pubsub/protocol.h"
#include "tests/bench/drivers/pubsub/wire.h"

namespace tidings::bench::pubsub {

DeliveryCheck::DeliveryCheck(Run& run, const Features& features, const OrderingKeys& keys,
                             std::uint64_t subscription)
    : run_(run),
      features_(features),
      attribute_count_(features.AttributeCount()),
      records_(run.options(), features.records),
      tally_(run.tally(subscription)),
      order_(keys) {}

std::string_view DeliveryCheck::Receive(std::string_view received_message, std::uint64_t shard) {
  std::string_view ack_id;
  Delivered delivery;
  const auto visit_message_field = [&](int field, std::string_view value) {
    if (field == PubsubMessage::kData) delivery.data = value;
    if (field == PubsubMessage::kAttributes) ++delivery.attribute_count;
    if (field == PubsubMessage::kOrderingKey) delivery.ordering_key = value;
  };
  ForEachField(received_message, [&](int field, std::string_view value) {
    if (field == ReceivedMessage::kAckId) ack_id = value;
    if (field == ReceivedMessage::kMessage) ForEachField(value, visit_message_field);
  });
  if (ack_id.empty()) Fail("a delivery has no ack id");
  Receive(delivery, shard);
  return ack_id;
}

void DeliveryCheck::Receive(const Delivered& delivery, std::uint64_t shard) {
  if (delivery.attribute_count != attribute_count_) {
    Fail("a delivery has {} attributes, not {}", delivery.attribute_count, attribute_count_);
  }

  const std::optional<std::uint64_t> sequence =
      run_.Receive(tally_, records_.PayloadOf(delivery.data, payload_));
  if (!sequence) {
    if (features_.exactly_once) Fail("duplicate delivery on an exactly-once subscription");
    return;
  }
  if (features_.sharded() && *sequence % features_.shards != shard) {
    Fail("message {} passed the filter of shard {}", *sequence, shard);
  }
  if (features_.ordered()) order_.Receive(*sequence, delivery.ordering_key);
}

}  // namespace tidings::bench::pubsub
