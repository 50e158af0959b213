#include "server/resource/durations.h"

#include <google/protobuf/util/time_util.h>

#include <array>
#include <charconv>
#include <cstdint>

#include "core/status.h"

namespace tidings {
namespace {

using google::protobuf::util::TimeUtil;
using namespace std::chrono_literals;

struct Unit {
  std::string_view symbol;
  std::chrono::seconds length;
};
constexpr std::array<Unit, 4> kUnits = {{{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}}};

bool IsWellFormed(const google::protobuf::Duration& value) {
  const std::chrono::nanoseconds fraction{value.nanos()};
  return fraction > -1s && fraction < 1s && !(value.seconds() > 0 && fraction < 0s) &&
         !(value.seconds() < 0 && fraction > 0s) &&
         value.seconds() >= TimeUtil::kDurationMinSeconds &&
         value.seconds() <= TimeUtil::kDurationMaxSeconds;
}

}  // namespace

absl::Status CheckDuration(const google::protobuf::Duration& value, std::string_view field,
                           std::chrono::seconds min, std::chrono::seconds max) {
  const auto refuse = [&](const std::string& shown) {
    return InvalidArgument("{} is {}; use {} to {}", field, shown, FormatShortDuration(min),
                           FormatShortDuration(max));
  };
  if (!IsWellFormed(value)) {
    return refuse(fmt::format("malformed (seconds {}, nanos {})", value.seconds(), value.nanos()));
  }
  if (value < ToProto(min) || value > ToProto(max)) return refuse(TimeUtil::ToString(value));
  return absl::OkStatus();
}

std::chrono::nanoseconds FromProto(const google::protobuf::Duration& value) {
  return std::chrono::nanoseconds{TimeUtil::DurationToNanoseconds(value)};
}

google::protobuf::Duration ToProto(std::chrono::nanoseconds duration) {
  return TimeUtil::NanosecondsToDuration(duration.count());
}

std::optional<std::chrono::seconds> ParseShortDuration(std::string_view text) {
  std::uint32_t count = 0;  // Small enough that no unit makes it overflow.
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{}) return std::nullopt;
  for (const Unit& unit : kUnits) {
    if (text.substr(end - text.data()) == unit.symbol) return count * unit.length;
  }
  return std::nullopt;
}

std::string FormatShortDuration(std::chrono::nanoseconds duration) {
  for (const Unit& unit : kUnits) {
    if (duration >= unit.length && duration % unit.length == 0s) {
      return fmt::format("{}{}", duration / unit.length, unit.symbol);
    }
  }
  return TimeUtil::ToString(ToProto(duration));
}

}  // namespace tidings
