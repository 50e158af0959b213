// Moments in requests and responses.
#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <string_view>

#include "core/status.h"
#include "core/time.h"

namespace tidings {

// Checks `time`, found in `field`. Rounds up, so that no publish time changes sides.
absl::StatusOr<WallTime> ParseTimestamp(const google::protobuf::Timestamp& time,
                                        std::string_view field);

google::protobuf::Timestamp ToTimestamp(WallTime time);

}  // namespace tidings
