#pragma once

#include <absl/status/status.h>
#include <google/protobuf/descriptor.h>

namespace tidings {

// Whether two top-level messages differ only as Pub/Sub allows: fields that are not required may
// come and go, as may enum values, but no field may be edited. An error is FAILED_PRECONDITION.
absl::Status CheckProtoCompatibility(const google::protobuf::Descriptor& earlier,
                                     const google::protobuf::Descriptor& later);

}  // namespace tidings
