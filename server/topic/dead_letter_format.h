// What a message looks like in a dead-letter topic, and the way back.
#pragma once

#include <span>
#include <string>

#include "server/delivery/range_map.h"
#include "server/delivery/selection.h"
#include "server/resource/pubsub.h"
#include "server/topic/consumer.h"
#include "server/topic/publication.h"

namespace tidings {

// Parses a stored message. It has no id or publish time.
pubsub::PubsubMessage ParseStoredMessage(const Batch& batch, Sequence sequence);

// Makes a publication of parsed messages.
class PublicationBuilder {
 public:
  void Add(const pubsub::PubsubMessage& message);
  Publication Take();

 private:
  std::string payload_;
  PayloadLayout layout_;
};

// Adds the attributes that say which subscription gave the messages up, after how many tries, and
// for those in `causes` why.
Publication AsDeadLetters(std::span<const SelectedRun> runs, SubscriptionId id,
                          std::string_view subscription, const RangeMap<FailureCause>& causes = {});

// Takes those attributes off again, and returns the subscription's name. That is empty if the
// message is no dead letter. Any publisher can forge it.
std::string UnwrapDeadLetter(pubsub::PubsubMessage& message);

}  // namespace tidings
