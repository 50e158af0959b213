#pragma once

// The AMQP 0-9-1 frames of the hot path. librabbitmq makes a system call for each frame that it
// sends, so the driver encodes these itself.

#include <amqp.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tests/bench/drivers/load/connection.h"

namespace tidings::bench::rabbit {

inline constexpr amqp_channel_t kChannel = 1;
inline constexpr int kMaxFrameBytes = 131'072;
inline constexpr std::size_t kMaxBodyBytes = kMaxFrameBytes - 8;
inline constexpr char kFrameEnd = static_cast<char>(AMQP_FRAME_END);

// All of a persistent message that precedes its payload.
std::string PublishPrefix(std::string_view exchange, std::string_view routing_key,
                          std::size_t payload_bytes);
// Ends a message whose payload is all of `out` from `start` on: breaks it into frames if need be.
void FinishPayload(std::string& out, std::size_t start);

// Starts a consumer, with manual acks.
std::string ConsumeFrame(std::string_view queue, std::uint64_t consumer);
std::string CancelFrame(std::uint64_t consumer);
std::string AckUpToFrame(std::uint64_t delivery_tag);

struct Frame {
  std::uint8_t type;
  amqp_method_number_t method;  // 0 unless the type is AMQP_FRAME_METHOD.
  std::string_view body;        // After the method, if any. Lasts until the next read.
};

// Fails the run if the server closes the channel or refuses a message.
Frame ReadFrame(Connection& connection);

struct Confirm {
  std::uint64_t tag;
  bool covers_earlier;
};

// Requires a basic.ack.
Confirm ParseConfirm(const Frame& frame);
// Requires a content header.
std::uint64_t ParsePayloadSize(const Frame& frame);
// Requires a basic.deliver.
std::uint64_t ParseDeliveryTag(const Frame& frame);

}  // namespace tidings::bench::rabbit
