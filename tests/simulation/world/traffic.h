// What a client sends and receives, to and from the forms that the broker takes and gives.
#pragma once

#include <span>
#include <vector>

#include "server/resource/pubsub.h"
#include "server/topic/consumer.h"
#include "server/topic/publication.h"

namespace tidings::simulation {

struct Received {
  pubsub::PubsubMessage message;
  MessageId id;
  WallTime publish_time;
  int failures;
  AckRun ack_id;
};

// Requires a valid request. Its topic is not looked at.
Publication PublicationOf(const pubsub::PublishRequest& request);

std::vector<Received> Unpack(const Delivery& delivery);

// Requires at least one id. They take the way of a request's: through text, into runs.
std::vector<AckRun> RunsOf(std::span<const AckRun> ack_ids);

}  // namespace tidings::simulation
