#include "client/src/arrival.h"

#include <algorithm>
#include <utility>

#include "client/src/connection.h"
#include "client/src/message_codec.h"
#include "client/src/protocol.h"

namespace tidings::inline client_v1 {
namespace {

[[gnu::flatten]] bool DecodeReceived(std::string_view received, LeasedMessage& leased) {
  std::string_view message;
  int attempt = 0;
  wire::Reader reader(received);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(protocol::Pull::kAckId)) {
      leased.ack_id = field.bytes;
    } else if (field.IsBytes(protocol::Pull::kMessage)) {
      message = field.bytes;
    } else if (field.IsVarint(protocol::Pull::kDeliveryAttempt)) {
      attempt = static_cast<int>(field.varint);
    }
  }
  leased.bytes = static_cast<std::uint32_t>(message.size());
  return !reader.malformed() && MessageDecoder::Decode(message, attempt, leased.message);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Arrival>> Arrival::Decode(std::string response) {
  using protocol::StreamingPull;
  constexpr std::size_t kUsualMostMessages = 1000;
  auto arrival = std::make_shared<Arrival>();
  arrival->bytes = std::move(response);
  std::vector<LeasedMessage>& messages = arrival->messages;
  wire::Reader reader(arrival->bytes);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(protocol::Pull::kReceivedMessages)) {
      if (messages.empty()) {
        messages.reserve(
            std::min(arrival->bytes.size() / (field.bytes.size() + 1) + 1, kUsualMostMessages));
      }
      LeasedMessage& leased = messages.emplace_back();
      leased.arrival = arrival.get();
      if (!DecodeReceived(field.bytes, leased)) return Connection::MalformedResponse();
    } else if (field.IsBytes(StreamingPull::kProperties)) {
      arrival->exactly_once = protocol::VarintField(field.bytes, StreamingPull::kExactlyOnce) != 0;
      arrival->ordered = protocol::VarintField(field.bytes, StreamingPull::kOrdered) != 0;
    }
  }
  if (reader.malformed()) return Connection::MalformedResponse();
  return arrival;
}

}  // namespace tidings::inline client_v1
