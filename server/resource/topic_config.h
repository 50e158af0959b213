// The rules for a topic's configuration. Whether the broker can honour it is in support.h.
#pragma once

#include <absl/status/statusor.h>

#include "server/resource/pubsub.h"

namespace tidings {

// The topic to store for a create request: checked, and without the fields that a client cannot
// set or never gets back.
absl::StatusOr<pubsub::Topic> NewTopic(pubsub::Topic requested);

// The part of an update's checks that comes before looking the topic up.
absl::Status CheckTopicMask(const google::protobuf::FieldMask& mask);

// `current` with the masked fields of `patch`, checked as a whole.
absl::StatusOr<pubsub::Topic> UpdatedTopic(pubsub::Topic current, const pubsub::Topic& patch,
                                           const google::protobuf::FieldMask& mask);

}  // namespace tidings
