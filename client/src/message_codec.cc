#include "client/src/message_codec.h"

#include <absl/strings/str_cat.h>

#include "client/src/protocol.h"

namespace tidings::inline client_v1 {
namespace {

using protocol::MapEntry;
using protocol::PubsubMessage;

constexpr std::size_t kMaxContentBytes = 10'000'000;
constexpr std::size_t kMaxAttributeCount = 100;
constexpr std::size_t kMaxKeyBytes = 256;
constexpr std::size_t kMaxValueBytes = 1024;
constexpr std::size_t kMaxOrderingBytes = 1024;

template <typename... Parts>
absl::Status BadMessage(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat("the message ", parts...));
}

std::size_t SizeUnlessEmpty(std::string_view bytes) {
  return bytes.empty() ? 0 : wire::BytesFieldSize(bytes.size());
}

template <typename Visit>
void ForEachAttribute(std::string_view fields, const Visit& visit) {
  protocol::ForEachBytes(fields, PubsubMessage::kAttributes, [&](std::string_view entry) {
    visit(protocol::BytesField(entry, MapEntry::kKey),
          protocol::BytesField(entry, MapEntry::kValue));
  });
}

}  // namespace

absl::Status CheckLimits(const Message& message) {
  const auto& [data, attributes, ordering_key] = message;
  if (data.empty() && attributes.empty()) {
    return BadMessage("is empty; give it data or an attribute");
  }
  if (attributes.size() > kMaxAttributeCount) {
    return BadMessage("has ", attributes.size(), " attributes; use at most ", kMaxAttributeCount);
  }
  if (ordering_key.size() > kMaxOrderingBytes) {
    return BadMessage("has an ordering key of ", ordering_key.size(), " bytes; use at most ",
                      kMaxOrderingBytes);
  }
  std::size_t bytes = data.size() + ordering_key.size();
  for (const auto& [key, value] : attributes) {
    if (key.empty() || key.size() > kMaxKeyBytes) {
      return BadMessage("has an attribute key of ", key.size(), " bytes; use 1 to ", kMaxKeyBytes);
    }
    if (value.size() > kMaxValueBytes) {
      return BadMessage("has ", value.size(), " bytes in attribute \"", key, "\"; use at most ",
                        kMaxValueBytes);
    }
    bytes += key.size() + value.size();
  }
  if (bytes > kMaxContentBytes) {
    return BadMessage("holds ", bytes, " bytes; use at most ", kMaxContentBytes);
  }
  return absl::OkStatus();
}

std::size_t EncodedSize(const Message& message) {
  std::size_t size = SizeUnlessEmpty(message.data) + SizeUnlessEmpty(message.ordering_key);
  for (const auto& [key, value] : message.attributes) {
    size +=
        wire::BytesFieldSize(wire::BytesFieldSize(key.size()) + wire::BytesFieldSize(value.size()));
  }
  return size;
}

void AppendToRequest(const Message& message, std::size_t size, std::string& request) {
  std::array<char, 2 * (1 + wire::kMaxVarintBytes)> headers{};
  char* end = wire::WriteBytesHeader(headers.data(), protocol::Publish::kMessages, size);
  if (!message.data.empty()) {
    end = wire::WriteBytesHeader(end, PubsubMessage::kData, message.data.size());
  }
  request.append(headers.data(), end - headers.data()).append(message.data);
  for (const auto& [key, value] : message.attributes) {
    wire::AppendMapEntry(request, PubsubMessage::kAttributes, key, value);
  }
  if (!message.ordering_key.empty()) {
    wire::AppendBytesField(request, PubsubMessage::kOrderingKey, message.ordering_key);
  }
}

bool MessageDecoder::Decode(std::string_view encoded, int delivery_attempt,
                            ReceivedMessage& message) {
  message.delivery_attempt_ = delivery_attempt;
  wire::Reader reader(encoded);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(PubsubMessage::kData)) {
      message.data_ = field.bytes;
    } else if (field.IsBytes(PubsubMessage::kMessageId)) {
      message.id_ = field.bytes;
    } else if (field.IsBytes(PubsubMessage::kPublishTime)) {
      message.publish_time_ = field.bytes;
    } else if (field.IsBytes(PubsubMessage::kAttributes)) {
      message.attributes_ = encoded;
    } else if (field.IsBytes(PubsubMessage::kOrderingKey)) {
      message.ordering_key_ = field.bytes;
    }
  }
  return !reader.malformed();
}

std::chrono::system_clock::time_point ReceivedMessage::publish_time() const {
  using std::chrono::system_clock;
  const std::chrono::seconds seconds(
      protocol::VarintField(publish_time_, protocol::Timestamp::kSeconds));
  const std::chrono::nanoseconds nanos(
      protocol::VarintField(publish_time_, protocol::Timestamp::kNanos));
  return system_clock::time_point(std::chrono::floor<system_clock::duration>(seconds + nanos));
}

std::optional<std::string_view> ReceivedMessage::attribute(std::string_view key) const {
  std::optional<std::string_view> found;
  ForEachAttribute(attributes_, [&](std::string_view name, std::string_view value) {
    if (name == key) found = value;
  });
  return found;
}

Attributes ReceivedMessage::attributes() const {
  Attributes all;
  ForEachAttribute(attributes_, [&](std::string_view key, std::string_view value) {
    all[std::string(key)] = value;
  });
  return all;
}

Message ReceivedMessage::ToMessage() const {
  return {std::string(data_), attributes(), std::string(ordering_key_)};
}

}  // namespace tidings::inline client_v1
