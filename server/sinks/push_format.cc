#include "server/sinks/push_format.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/util/time_util.h>

#include "core/json_string.h"
#include "server/resource/labels.h"
#include "server/resource/timestamps.h"
#include "server/sinks/header_guard.h"

namespace tidings {
namespace {

// Receivers percent-decode the headers of a CloudEvent.
std::string EventSourceOf(const std::string& topic) {
  return "//pubsub.googleapis.com/" + absl::StrReplaceAll(topic, {{"%", "%25"}});
}

}  // namespace

PushFormat::PushFormat(const pubsub::Subscription& subscription)
    : style_(StyleOf(subscription)),
      endpoint_(subscription.push_config().push_endpoint()),
      timeout_(std::chrono::seconds(subscription.ack_deadline_seconds())),
      subscription_(subscription.name()),
      event_source_(EventSourceOf(subscription.topic())),
      shows_attempts_(subscription.has_dead_letter_policy()) {}

net::HttpRequest PushFormat::RequestFor(const SinkMessage& message, std::string_view token) {
  net::HttpRequest request{.url = endpoint_, .timeout = timeout_};
  switch (style_) {
    case Style::kWrapped:
      request.headers.push_back({"Content-Type", "application/json"});
      request.body = Bytes(Envelope(message));
      break;
    case Style::kCloudEvent:
      request.headers = EventHeaders(message);
      request.body = Bytes(Envelope(message));
      break;
    case Style::kBareWithMetadata:
      request.headers = MetadataHeaders(message, !token.empty());
      [[fallthrough]];
    case Style::kBare:
      // A copy, so that a slow request holds only the bytes that it is charged for, not its batch.
      request.body = Bytes(std::string(message.data.view()));
      break;
  }
  if (!token.empty())
    request.headers.push_back({"Authorization", absl::StrCat("Bearer ", ToAbsl(token))});
  return request;
}

PushFormat::Style PushFormat::StyleOf(const pubsub::Subscription& subscription) {
  const pubsub::PushConfig& config = subscription.push_config();
  if (config.has_no_wrapper())
    return config.no_wrapper().write_metadata() ? Style::kBareWithMetadata : Style::kBare;
  return PushesCloudEvents(subscription) ? Style::kCloudEvent : Style::kWrapped;
}

// Only the publisher's own text needs escaping: a resource's name has no quote or backslash.
std::string PushFormat::Envelope(const SinkMessage& message) {
  constexpr std::size_t kUsualEnvelopeBytes = 384;
  std::string json;
  json.reserve(message.data.size() / 3 * 4 + kUsualEnvelopeBytes);
  json += '{';
  if (shows_attempts_) absl::StrAppend(&json, R"("deliveryAttempt":)", message.attempt, ",");
  json += R"("message":{)";
  if (!message.attributes.empty()) {
    json += R"("attributes":{)";
    for (const auto& [key, value] : message.attributes)
      absl::StrAppend(&json, JsonString(key), ":", JsonString(value), ",");
    json.back() = '}';
    json += ',';
  }
  if (message.data.size() > 0)
    absl::StrAppend(&json, R"("data":")", absl::Base64Escape(ToAbsl(message.data.view())), R"(",)");
  if (!message.ordering_key.empty())
    absl::StrAppend(&json, R"("orderingKey":)", JsonString(message.ordering_key), ",");
  const std::string& time = TextOf(message.publish_time);
  absl::StrAppend(&json, R"("messageId":")", message.id, R"(","message_id":")", message.id,
                  R"(","publishTime":")", time, R"(","publish_time":")", time,
                  R"("},"subscription":")", subscription_, R"("})");
  return json;
}

std::vector<net::HttpHeader> PushFormat::EventHeaders(const SinkMessage& message) {
  return {{"Content-Type", "application/json; charset=utf-8"},
          {"ce-specversion", "1.0"},
          {"ce-type", "google.cloud.pubsub.topic.v1.messagePublished"},
          {"ce-source", event_source_},
          {"ce-id", absl::StrCat(message.id)},
          {"ce-time", TextOf(message.publish_time)}};
}

std::vector<net::HttpHeader> PushFormat::MetadataHeaders(const SinkMessage& message,
                                                         bool has_token) {
  std::vector<net::HttpHeader> headers = {
      {"x-goog-pubsub-subscription-name", subscription_},
      {"x-goog-pubsub-message-id", absl::StrCat(message.id)},
      {"x-goog-pubsub-publish-time", TextOf(message.publish_time)}};
  if (!message.ordering_key.empty() && IsAllowedHeaderValue(message.ordering_key))
    headers.push_back({"x-goog-pubsub-ordering-key", std::string(message.ordering_key)});
  for (const auto& [key, value] : message.attributes) {
    if (IsAllowedHeaderName(key, has_token) && IsAllowedHeaderValue(value))
      headers.push_back({std::string(key), std::string(value)});
  }
  return headers;
}

const std::string& PushFormat::TextOf(WallTime time) {
  using google::protobuf::util::TimeUtil;
  if (std::exchange(last_time_, time) != time)
    last_time_text_ = TimeUtil::ToString(ToTimestamp(time));
  return last_time_text_;
}

bool IsPushAck(int http_status) {
  return http_status == 102 || (http_status >= 200 && http_status <= 202) || http_status == 204;
}

}  // namespace tidings
