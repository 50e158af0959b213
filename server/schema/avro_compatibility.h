#pragma once

#include <absl/status/status.h>

#include "server/schema/avro_types.h"

namespace tidings {

// Whether each schema can read all that the other can write, by Avro's rules of resolution. As in
// Pub/Sub, a type's alias counts in both directions. An error is FAILED_PRECONDITION.
absl::Status CheckAvroCompatibility(const AvroType& earlier, const AvroType& later);

}  // namespace tidings
