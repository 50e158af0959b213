// Lengths of time in configurations: as Protobuf messages, and as short text such as "10m".
#pragma once

#include <absl/status/status.h>
#include <google/protobuf/duration.pb.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace tidings {

// Checks that `value`, found in `field`, is well formed and within the bounds, which it may equal.
absl::Status CheckDuration(const google::protobuf::Duration& value, std::string_view field,
                           std::chrono::seconds min, std::chrono::seconds max);

// Requires a checked value: others may overflow.
std::chrono::nanoseconds FromProto(const google::protobuf::Duration& value);
google::protobuf::Duration ToProto(std::chrono::nanoseconds duration);

// Reads a whole number and one of the units s, m, h and d. Returns nothing for any other text.
std::optional<std::chrono::seconds> ParseShortDuration(std::string_view text);

// Writes a duration in the largest unit that is exact: "7d", "90s" or "0.250s".
std::string FormatShortDuration(std::chrono::nanoseconds duration);

}  // namespace tidings
