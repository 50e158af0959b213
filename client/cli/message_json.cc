#include "client/cli/message_json.h"

#include <absl/strings/escaping.h>
#include <simdjson.h>

#include <algorithm>
#include <array>

#include "client/cli/errors.h"
#include "client/cli/json.h"

namespace tidings::cli {
namespace {

// What the broker sets. A line from pull or peek has them, and a publish has no use for them.
constexpr auto kBrokerFields =
    std::to_array<std::string_view>({"messageId", "publishTime", "deliveryAttempt",
                                     "failedAttempts", "leased", "message_id", "publish_time"});

// Abseil alone would also take spaces and missing padding, and so turn much plain text into noise.
bool DecodeBase64(std::string_view text, std::string& data) {
  if (text.size() % 4 != 0 || text.ends_with('.')) return false;
  const std::size_t padding = text.size() - (text.find_last_not_of('=') + 1);
  return absl::Base64Unescape({text.data(), text.size()}, &data) &&
         data.size() + padding == text.size() / 4 * 3;
}

absl::Status ReadAttributes(simdjson::dom::element value, Attributes& attributes) {
  simdjson::dom::object object;
  if (value.get(object) != simdjson::SUCCESS) return Invalid("has attributes that are no object");
  for (const auto [key, element] : object) {
    std::string_view text;
    if (element.get(text) != simdjson::SUCCESS) {
      return Invalid("has an attribute \"{}\" that is not a string; put it in quotes", key);
    }
    attributes.insert_or_assign(std::string(key), text);
  }
  return absl::OkStatus();
}

}  // namespace

void MessageJsonWriter::Append(const ReceivedMessage& message, std::string& out) {
  AppendFields(message.data(), message.has_attributes() ? message.attributes() : Attributes(),
               message.ordering_key(), message.id(), message.publish_time(), out);
  if (message.delivery_attempt() > 0) {
    out.append(",\"deliveryAttempt\":").append(std::to_string(message.delivery_attempt()));
  }
  out += "}\n";
}

void MessageJsonWriter::Append(const PeekedMessage& peeked, std::string& out) {
  AppendFields(peeked.message.data, peeked.message.attributes, peeked.message.ordering_key,
               peeked.id, peeked.publish_time, out);
  out += fmt::format(",\"failedAttempts\":{},\"leased\":{}}}\n", peeked.failed_attempts,
                     peeked.leased);
}

void MessageJsonWriter::AppendFields(std::string_view data, const Attributes& attributes,
                                     std::string_view ordering_key, std::string_view id,
                                     Time publish_time, std::string& out) {
  absl::Base64Escape({data.data(), data.size()}, &base64_);
  out.append(R"({"data":")").append(base64_) += '"';
  if (!attributes.empty()) AppendJsonPairs(attributes, out += ",\"attributes\":");
  if (!ordering_key.empty()) AppendJsonString(ordering_key, out += ",\"orderingKey\":");
  AppendJsonString(id, out += ",\"messageId\":");
  if (publish_time != last_time_ || last_time_text_.empty()) {
    last_time_ = publish_time;
    last_time_text_ = FormatExactTime(publish_time);
  }
  out.append(R"(,"publishTime":")").append(last_time_text_) += '"';
}

// It reuses its buffers, so a line costs no allocation.
struct MessageJsonReader::Parser : simdjson::dom::parser {};

MessageJsonReader::MessageJsonReader() : parser_(std::make_unique<Parser>()) {}
MessageJsonReader::~MessageJsonReader() = default;

absl::Status MessageJsonReader::Read(std::string_view line, Message& message) {
  simdjson::dom::object object;
  if (parser_->parse(line.data(), line.size()).get(object) != simdjson::SUCCESS) {
    return Invalid(R"(is not a JSON object on one line, such as {{"text": "2 x tea"}})");
  }
  bool has_content = false;
  for (const auto [key, value] : object) {
    const bool is_content = key == "data" || key == "text";
    const bool is_key = key == "orderingKey" || key == "ordering_key";
    if (!is_content && !is_key && key != "attributes") {
      if (std::ranges::find(kBrokerFields, key) != kBrokerFields.end()) continue;
      return Invalid(
          "has the field \"{}\"; use data, text, attributes and orderingKey, or leave out "
          "--json to publish each line as it is",
          key);
    }
    if (value.is_null()) continue;
    if (key == "attributes") {
      TIDINGS_RETURN_IF_ERROR(ReadAttributes(value, message.attributes));
      continue;
    }
    std::string_view text;
    if (value.get(text) != simdjson::SUCCESS)
      return Invalid("has \"{}\" that is not a string", key);
    if (is_key) {
      message.ordering_key = text;
    } else if (std::exchange(has_content, true)) {
      return Invalid(R"(has more than one of "data" and "text")");
    } else if (key == "text") {
      message.data = text;
    } else if (!DecodeBase64(text, message.data)) {
      return Invalid(R"(has "data" that is not padded base64; put plain text in "text")");
    }
  }
  return absl::OkStatus();
}

}  // namespace tidings::cli
