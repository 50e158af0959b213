// The methods and field numbers of the calls that carry messages. The library reads and writes
// these on the wire itself, because a Protobuf object for each message would cost more than all the
// rest.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/wire.h"

namespace tidings::inline client_v1::protocol {

struct PubsubMessage {
  enum : int { kData = 1, kAttributes = 2, kMessageId = 3, kPublishTime = 4, kOrderingKey = 5 };
};
struct MapEntry {
  enum : int { kKey = 1, kValue = 2 };
};
struct Timestamp {
  enum : int { kSeconds = 1, kNanos = 2 };
};

struct Publish {
  static constexpr std::string_view kMethod = "/google.pubsub.v1.Publisher/Publish";
  enum : int { kTopic = 1, kMessages = 2 };
  enum Response : int { kMessageIds = 1 };
};
// Its request begins as that of Publish.
struct StreamingPublish {
  static constexpr std::string_view kMethod = "/tidings.v1.Publisher/StreamingPublish";
  enum : int { kProducerId = 3, kSequence = 4, kSettled = 5, kFarewell = 6 };
  enum Response : int { kAnsweredSequence = 1, kIdRuns = 2 };
  enum IdRun : int { kFirst = 1, kCount = 2 };
};

// Every request of a subscriber starts with this field.
inline constexpr int kSubscriptionField = 1;

struct Pull {
  static constexpr std::string_view kMethod = "/google.pubsub.v1.Subscriber/Pull";
  enum : int { kReturnImmediately = 2, kMaxMessages = 3 };
  enum Response : int { kReceivedMessages = 1 };
  enum Received : int { kAckId = 1, kMessage = 2, kDeliveryAttempt = 3 };
};
// Its response begins as that of Pull.
struct StreamingPull {
  static constexpr std::string_view kMethod = "/google.pubsub.v1.Subscriber/StreamingPull";
  enum : int { kAckDeadline = 5, kClientId = 6, kMaxMessages = 7, kMaxBytes = 8, kVersion = 10 };
  enum Response : int { kProperties = 4 };
  enum Properties : int { kExactlyOnce = 1, kOrdered = 2 };
};
struct Acknowledge {
  static constexpr std::string_view kMethod = "/google.pubsub.v1.Subscriber/Acknowledge";
  enum : int { kAckIds = 2 };
};
// Its request is that of Acknowledge.
struct GiveBack {
  static constexpr std::string_view kMethod = "/tidings.v1.Subscriber/GiveBack";
};
struct ModifyAckDeadline {
  static constexpr std::string_view kMethod = "/google.pubsub.v1.Subscriber/ModifyAckDeadline";
  enum : int { kSeconds = 3, kAckIds = 4 };
};

inline void AppendVarintField(std::string& out, int field, std::uint64_t value) {
  std::array<char, 1 + wire::kMaxVarintBytes> bytes{};
  out.append(bytes.data(), wire::WriteVarintField(bytes.data(), field, value));
}

// The last value of a number field, or 0.
inline std::uint64_t VarintField(std::string_view message, int number) {
  std::uint64_t value = 0;
  wire::Reader reader(message);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsVarint(number)) value = field.varint;
  }
  return value;
}

// The last value of a field of bytes, or none.
inline std::string_view BytesField(std::string_view message, int number) {
  std::string_view value;
  wire::Reader reader(message);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(number)) value = field.bytes;
  }
  return value;
}

// Calls `visit` with each value of a repeated field of bytes.
template <typename Visit>
void ForEachBytes(std::string_view message, int number, const Visit& visit) {
  wire::Reader reader(message);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(number)) visit(field.bytes);
  }
}

// 32 hex digits that no other client has, to name a producer or a stream.
std::string RandomId();

}  // namespace tidings::inline client_v1::protocol
