#include "server/rest/pull_json.h"

#include <absl/strings/escaping.h>
#include <google/protobuf/util/time_util.h>

#include <utility>

#include "server/rest/json_text.h"

namespace tidings::rest {
namespace {

class PullPrinter {
 public:
  explicit PullPrinter(bool pretty) : pretty_(pretty) {}

  std::string Print(const google::pubsub::v1::PullResponse& response) && {
    constexpr std::size_t kUsualWrappingBytes = 256;
    json_.reserve(response.ByteSizeLong() / 3 * 4 +
                  response.received_messages_size() * kUsualWrappingBytes);
    Open('{');
    if (!response.received_messages().empty()) {
      Name(R"("receivedMessages")");
      Open('[');
      for (const auto& received : response.received_messages()) AddReceived(received);
      Close(']');
    }
    Close('}');
    NewLine();
    return std::move(json_);
  }

 private:
  void AddReceived(const google::pubsub::v1::ReceivedMessage& received) {
    NextItem();
    Open('{');
    AddText(R"("ackId")", received.ack_id());
    Name(R"("message")");
    AddMessage(received.message());
    if (received.delivery_attempt() != 0)
      Name(R"("deliveryAttempt")") += std::to_string(received.delivery_attempt());
    Close('}');
  }

  void AddMessage(const google::pubsub::v1::PubsubMessage& message) {
    Open('{');
    if (!message.data().empty()) {
      absl::Base64Escape(message.data(), &base64_);
      Name(R"("data")").append(1, '"').append(base64_).append(1, '"');
    }
    if (!message.attributes().empty()) {
      Name(R"("attributes")");
      Open('{');
      for (const auto& [key, value] : message.attributes())
        Name(JsonString(key)) += JsonString(value);
      Close('}');
    }
    AddText(R"("messageId")", message.message_id());
    Name(R"("publishTime")") += TextOf(message.publish_time());
    AddText(R"("orderingKey")", message.ordering_key());
    Close('}');
  }

  void AddText(std::string_view name, std::string_view text) {
    if (!text.empty()) Name(name) += JsonString(text);
  }

  // The messages of a batch share one.
  const std::string& TextOf(const google::protobuf::Timestamp& time) {
    if (last_time_text_.empty() || time != last_time_) {
      last_time_ = time;
      last_time_text_ = JsonString(google::protobuf::util::TimeUtil::ToString(time));
    }
    return last_time_text_;
  }

  // Returns the text so far, for the value to be added.
  std::string& Name(std::string_view quoted) {
    NextItem();
    return json_.append(quoted).append(pretty_ ? ": " : ":");
  }

  void NextItem() {
    if (!std::exchange(is_empty_, false)) json_ += ',';
    NewLine();
  }

  void Open(char bracket) {
    json_ += bracket;
    ++depth_;
    is_empty_ = true;
  }

  void Close(char bracket) {
    --depth_;
    if (!std::exchange(is_empty_, false)) NewLine();
    json_ += bracket;
  }

  void NewLine() {
    if (pretty_) json_.append(1, '\n').append(depth_, ' ');
  }

  const bool pretty_;
  std::string json_;
  std::size_t depth_ = 0;
  bool is_empty_ = true;  // The innermost object or array.
  std::string base64_;
  google::protobuf::Timestamp last_time_;
  std::string last_time_text_;
};

}  // namespace

std::string PullResponseJson(const google::pubsub::v1::PullResponse& response, bool pretty) {
  return PullPrinter(pretty).Print(response);
}

}  // namespace tidings::rest
