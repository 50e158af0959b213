#include "server/rest/plain_requests.h"

#include <simdjson.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/wire.h"
#include "google/pubsub/v1/pubsub.pb.h"
#include "server/resource/limits.h"
#include "server/rest/base64.h"

namespace tidings::rest {
namespace {

using google::pubsub::v1::AcknowledgeRequest;
using google::pubsub::v1::PublishRequest;
using google::pubsub::v1::PubsubMessage;
namespace dom = simdjson::dom;

// Encodes messages one at a time, reusing its buffers.
class MessageEncoder {
 public:
  bool Append(dom::element json, std::string& request) {
    dom::object fields;
    if (json.get(fields) != simdjson::SUCCESS) return false;
    data_ = {};
    rest_.clear();
    keys_.clear();
    for (const auto [name, value] : fields) {
      if (!AddField(name, value)) return false;
    }
    const std::size_t data_size = Base64DecodedSize(data_);
    wire::AppendBytesHeader(request, PublishRequest::kMessagesFieldNumber,
                            wire::BytesFieldSize(data_size) + rest_.size());
    wire::AppendBytesHeader(request, PubsubMessage::kDataFieldNumber, data_size);
    if (!AppendBase64Decoded(data_, request)) return false;
    request += rest_;
    return true;
  }

 private:
  bool AddField(std::string_view name, dom::element value) {
    if (name == "attributes") return AddAttributes(value);
    std::string_view text;
    if (value.get(text) != simdjson::SUCCESS) return false;
    if (name == "data") return std::exchange(data_, text).empty();
    if (name != "orderingKey" && name != "ordering_key") return false;
    wire::AppendBytesField(rest_, PubsubMessage::kOrderingKeyFieldNumber, text);
    return true;
  }

  bool AddAttributes(dom::element json) {
    dom::object attributes;
    if (json.get(attributes) != simdjson::SUCCESS) return false;
    for (const auto [key, value] : attributes) {
      std::string_view text;
      if (value.get(text) != simdjson::SUCCESS) return false;
      if (keys_.size() == kMaxAttributes || std::ranges::count(keys_, key) > 0) return false;
      keys_.push_back(key);
      wire::AppendMapEntry(rest_, PubsubMessage::kAttributesFieldNumber, key, text);
    }
    return true;
  }

  std::string_view data_;  // In base64.
  std::vector<std::string_view> keys_;
  std::string rest_;
};

bool AppendMessages(dom::array messages, std::string& request) {
  MessageEncoder encoder;
  for (const dom::element message : messages) {
    if (!encoder.Append(message, request)) return false;
  }
  return true;
}

bool AppendAckIds(dom::array ids, std::string& request) {
  for (const dom::element id : ids) {
    std::string_view text;
    if (id.get(text) != simdjson::SUCCESS) return false;
    wire::AppendBytesField(request, AcknowledgeRequest::kAckIdsFieldNumber, text);
  }
  return true;
}

}  // namespace

std::optional<Bytes> DecodePlainRequest(const google::protobuf::Descriptor& type,
                                        std::string_view name, std::string_view json) {
  const bool is_publish = &type == PublishRequest::descriptor();
  if (!is_publish && &type != AcknowledgeRequest::descriptor()) return std::nullopt;
  constexpr std::size_t kMaxKeptParserBytes = 1 << 20;
  thread_local dom::parser kept;
  dom::parser for_large;
  dom::parser& parser = json.size() <= kMaxKeptParserBytes ? kept : for_large;
  dom::object body;
  dom::array list;
  if (parser.parse(json.data(), json.size()).get(body) != simdjson::SUCCESS ||
      body[is_publish ? "messages" : "ackIds"].get(list) != simdjson::SUCCESS || body.size() != 1) {
    return std::nullopt;
  }
  std::string request;
  request.reserve(name.size() + json.size() * 3 / 4 + 16);
  constexpr int kNameField = PublishRequest::kTopicFieldNumber;
  static_assert(kNameField == AcknowledgeRequest::kSubscriptionFieldNumber);
  wire::AppendBytesField(request, kNameField, name);
  if (!(is_publish ? AppendMessages : AppendAckIds)(list, request)) return std::nullopt;
  // The cache keeps this buffer, and counts only what is used of it.
  if (request.capacity() > request.size() + request.size() / 8) request.shrink_to_fit();
  return Bytes(std::move(request));
}

}  // namespace tidings::rest
