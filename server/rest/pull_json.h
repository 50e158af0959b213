#pragma once

#include <string>

#include "google/pubsub/v1/pubsub.pb.h"

namespace tidings::rest {

// What Protobuf's JSON printer gives, in a fraction of its time.
std::string PullResponseJson(const google::pubsub::v1::PullResponse& response, bool pretty);

}  // namespace tidings::rest
