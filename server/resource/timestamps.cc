#include "server/resource/timestamps.h"

#include <google/protobuf/util/time_util.h>

namespace tidings {

using google::protobuf::util::TimeUtil;

absl::StatusOr<WallTime> ParseTimestamp(const google::protobuf::Timestamp& time,
                                        std::string_view field) {
  if (time.seconds() < TimeUtil::kTimestampMinSeconds ||
      time.seconds() > TimeUtil::kTimestampMaxSeconds || time.nanos() < 0 ||
      time.nanos() > 999'999'999) {
    return InvalidArgument("{} is not a valid timestamp; use the years 1 to 9999", field);
  }
  return WallTime(std::chrono::seconds(time.seconds())) +
         std::chrono::ceil<Duration>(std::chrono::nanoseconds(time.nanos()));
}

google::protobuf::Timestamp ToTimestamp(WallTime time) {
  return TimeUtil::MicrosecondsToTimestamp(ToMicros(time));
}

}  // namespace tidings
