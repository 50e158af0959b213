#pragma once

#include "server/topic/topic.h"

namespace tidings {

// Finds the exact size of the subscription's durable backlog as it is now, at no cost to publishes
// and acks. It reads the index only for the parts that have changed since the last call: at their
// two ends, or all through if they have holes.
void MeasureBacklog(Topic& topic, Subscription& subscription,
                    Callback<absl::StatusOr<BacklogSize>> done);

}  // namespace tidings
