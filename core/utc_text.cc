#include "core/utc_text.h"

#include <absl/time/time.h>

namespace tidings {
namespace {

std::string FormatInUtc(const char* format, WallTime time) {
  return absl::FormatTime(format, absl::FromUnixMicros(ToMicros(time)), absl::UTCTimeZone());
}

}  // namespace

std::string UtcText(WallTime time) { return FormatInUtc("%Y-%m-%dT%H:%M:%SZ", time); }

std::string UtcTextWithMicros(WallTime time) { return FormatInUtc("%Y-%m-%dT%H:%M:%E6SZ", time); }

}  // namespace tidings
