#include "server/rest/json_advice.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <array>
#include <vector>

#include "core/bytes.h"

namespace tidings::rest {
namespace {

using google::protobuf::Descriptor;

constexpr auto kAdviceByPhrase = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"for type TYPE_BYTES", "write bytes in base64, such as \"dGVh\" for tea"},
    {"scalar field for type data", "write data in base64, such as \"dGVh\" for tea"},
    {"google.protobuf.Timestamp", "write a time such as \"2026-03-01T09:30:00Z\""},
    {"google.protobuf.Duration", "write a duration in seconds, such as \"600s\""},
});

// The message at the place that an error starts with, such as "(messages[0])".
const Descriptor& MessageAtFault(const Descriptor& type, std::string_view error) {
  const Descriptor* message = &type;
  const std::string_view place = error.starts_with('(') ? error.substr(1, error.find(')') - 1) : "";
  for (const absl::string_view step : absl::StrSplit(ToAbsl(place), '.', absl::SkipEmpty())) {
    const auto* field = message->FindFieldByName(std::string(step.substr(0, step.find('['))));
    if (field == nullptr || field->message_type() == nullptr) break;
    message = field->message_type();
  }
  return *message;
}

}  // namespace

std::string AdviceOn(const Descriptor& type, std::string_view error) {
  if (error.ends_with("Cannot find field.")) {
    const Descriptor& message = MessageAtFault(type, error);
    std::vector<std::string_view> names(message.field_count());
    for (int i = 0; i < message.field_count(); ++i) names[i] = message.field(i)->json_name();
    return fmt::format("; {} has {}", message.name(), fmt::join(names, ", "));
  }
  for (const auto& [phrase, advice] : kAdviceByPhrase) {
    if (error.find(phrase) != std::string_view::npos) return fmt::format("; {}", advice);
  }
  return "";
}

std::string WithoutInput(std::string_view error) {
  constexpr std::string_view kInvalidValue = "invalid value";
  // A syntax error has its excerpt on later lines.
  const std::string_view first_line = error.substr(0, error.find('\n'));
  const std::size_t value = first_line.find(kInvalidValue);
  if (value == std::string_view::npos) return std::string(first_line);
  const std::size_t type = error.rfind(" for type ");
  return fmt::format("{}{}", first_line.substr(0, value + kInvalidValue.size()),
                     type == std::string_view::npos ? "" : error.substr(type));
}

}  // namespace tidings::rest
