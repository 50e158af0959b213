#pragma once

#include <absl/strings/cord.h>

#include "server/topic/consumer.h"

namespace tidings {

// The `received_messages` of a PullResponse or a StreamingPullResponse. It splices each message's
// stored bytes with its id and time, and shares the buffers of large ones.
absl::Cord EncodeReceivedMessages(const Delivery& delivery);

}  // namespace tidings
