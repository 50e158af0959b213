#pragma once

#include "tests/bench/drivers/load/run.h"
#include "tests/bench/drivers/pubsub/features.h"
#include "tests/bench/drivers/pubsub/ordering.h"

namespace tidings::bench::pubsub {

// Pulls, verifies and acks the one subscription through REST, with a pull and an ack in flight.
// Returns once every message is received and acked.
void PullAllThroughRest(Run& run, const Features& features, const OrderingKeys& keys);

}  // namespace tidings::bench::pubsub
