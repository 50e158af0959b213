#include "server/resource/labels.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "server/resource/durations.h"

namespace tidings {
namespace {

constexpr std::size_t kMaxLabels = 64;
constexpr std::string_view kOptionPrefix = "tidings-";
constexpr std::string_view kCloudEvents = "cloudevents";
constexpr std::chrono::seconds kDefaultDedupWindow = std::chrono::minutes{10};
constexpr std::chrono::seconds kMaxDedupWindow = std::chrono::days{31};

absl::Status CheckDedupWindow(std::string_view value) {
  const std::optional<std::chrono::seconds> window = ParseShortDuration(value);
  if (window && *window <= kMaxDedupWindow) return absl::OkStatus();
  return InvalidArgument(
      "label {} is {}; use a time such as 30s, 10m, 1h or 7d, up to {}, or 0s to turn it off",
      kDedupWindowLabel, Quoted(value), FormatShortDuration(kMaxDedupWindow));
}

absl::Status CheckPushFormat(std::string_view value) {
  if (value == kCloudEvents) return absl::OkStatus();
  return InvalidArgument("label {} is {}; use {}, or remove it for Pub/Sub's own formats",
                         kPushFormatLabel, Quoted(value), kCloudEvents);
}

struct Option {
  ResourceKind kind;
  std::string_view key;
  absl::Status (*check)(std::string_view value);
};

constexpr std::array kOptions = {
    Option{ResourceKind::kTopic, kDedupWindowLabel, CheckDedupWindow},
    Option{ResourceKind::kSubscription, kPushFormatLabel, CheckPushFormat},
};

absl::Status CheckOption(ResourceKind kind, std::string_view key, std::string_view value) {
  std::vector<std::string_view> known;
  for (const Option& option : kOptions) {
    if (option.kind != kind) continue;
    if (option.key == key) return option.check(value);
    known.push_back(option.key);
  }
  if (known.empty()) known.emplace_back("none");
  return InvalidArgument(
      "label {} is not an option of a {} (known: {}); start your own labels with anything but {}",
      Quoted(key), NounOf(kind), fmt::join(known, ", "), Quoted(kOptionPrefix));
}

// Length has a pattern of its own: a counted repeat would compile 63 copies of the Unicode classes.
bool IsLabelText(const std::string& text) {
  static LazyRE2 short_enough = {".{0,63}"};
  static LazyRE2 alphabet = {R"([\p{Ll}\p{Lo}\p{N}_-]*)"};
  return RE2::FullMatch(text, *short_enough) && RE2::FullMatch(text, *alphabet);
}

absl::Status CheckSyntax(const std::string& key, const std::string& value) {
  static LazyRE2 starts_with_letter = {R"(^[\p{Ll}\p{Lo}])"};
  constexpr std::string_view kRule = "at most 63 lowercase or caseless letters, digits, _ and -";
  if (!IsLabelText(key) || !RE2::PartialMatch(key, *starts_with_letter)) {
    return InvalidArgument("labels has the key {}; use {}, starting with a letter", Quoted(key),
                           kRule);
  }
  if (!IsLabelText(value)) {
    return InvalidArgument("label {} is {}; use {}", Quoted(key), Quoted(value), kRule);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckLabels(ResourceKind kind, const Labels& labels) {
  if (labels.size() > kMaxLabels) {
    return InvalidArgument("labels has {} entries; use at most {}", labels.size(), kMaxLabels);
  }
  for (const auto& [key, value] : labels) {
    TIDINGS_RETURN_IF_ERROR(key.starts_with(kOptionPrefix) ? CheckOption(kind, key, value)
                                                           : CheckSyntax(key, value));
  }
  return absl::OkStatus();
}

std::chrono::seconds DedupWindowOf(const pubsub::Topic& topic) {
  const auto label = topic.labels().find(kDedupWindowLabel);
  if (label == topic.labels().end()) return kDefaultDedupWindow;
  return ParseShortDuration(label->second).value_or(kDefaultDedupWindow);
}

bool PushesCloudEvents(const pubsub::Subscription& subscription) {
  const auto label = subscription.labels().find(kPushFormatLabel);
  return label != subscription.labels().end() && label->second == kCloudEvents;
}

}  // namespace tidings
