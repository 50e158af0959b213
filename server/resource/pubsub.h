// The messages of the Pub/Sub API, under a short name.
#pragma once

#include "google/pubsub/v1/pubsub.pb.h"  // IWYU pragma: export

namespace tidings {

namespace pubsub = google::pubsub::v1;

}  // namespace tidings
