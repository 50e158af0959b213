#include "tests/bench/drivers/rabbit/frames.h"

#include <algorithm>

#include "tests/bench/drivers/load/fail.h"

namespace tidings::bench::rabbit {
namespace {

constexpr std::size_t kFrameHeadBytes = 7;

// Builds big-endian fields. The methods have the names of the specification's types.
class Fields {
 public:
  Fields& Octet(std::uint64_t value) { return Integer(value, 1); }
  Fields& Short(std::uint64_t value) { return Integer(value, 2); }
  Fields& Long(std::uint64_t value) { return Integer(value, 4); }
  Fields& LongLong(std::uint64_t value) { return Integer(value, 8); }
  Fields& ShortString(std::string_view value) {
    Octet(value.size());
    bytes_ += value;
    return *this;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  Fields& Integer(std::uint64_t value, int width) {
    for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
      bytes_ += static_cast<char>(value >> shift);
    }
    return *this;
  }

  std::string bytes_;
};

// Removes a big-endian integer from the front of `bytes`.
template <class Integer>
Integer Take(std::string_view& bytes) {
  if (bytes.size() < sizeof(Integer)) Fail("the server sent a truncated frame");
  Integer value = 0;
  for (const unsigned char byte : bytes.substr(0, sizeof(Integer))) value = value << 8 | byte;
  bytes.remove_prefix(sizeof(Integer));
  return value;
}

std::string_view TakeShortString(std::string_view& bytes) {
  const auto size = Take<std::uint8_t>(bytes);
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(text.size());
  return text;
}

std::string FrameHead(std::uint8_t type, std::size_t body_bytes) {
  return Fields().Octet(type).Short(kChannel).Long(body_bytes).bytes();
}

std::string WholeFrame(std::uint8_t type, const Fields& body) {
  return FrameHead(type, body.bytes().size()) + body.bytes() + kFrameEnd;
}

}  // namespace

std::string PublishPrefix(std::string_view exchange, std::string_view routing_key,
                          std::size_t payload_bytes) {
  Fields method;
  method.Long(AMQP_BASIC_PUBLISH_METHOD).Short(/*reserved*/ 0);
  method.ShortString(exchange).ShortString(routing_key).Octet(/*flags*/ 0);
  Fields header;
  header.Short(AMQP_BASIC_CLASS).Short(/*weight*/ 0).LongLong(payload_bytes);
  header.Short(AMQP_BASIC_DELIVERY_MODE_FLAG).Octet(AMQP_DELIVERY_PERSISTENT);
  return WholeFrame(AMQP_FRAME_METHOD, method) + WholeFrame(AMQP_FRAME_HEADER, header) +
         FrameHead(AMQP_FRAME_BODY, std::min(payload_bytes, kMaxBodyBytes));
}

void FinishPayload(std::string& out, std::size_t start) {
  if (out.size() - start > kMaxBodyBytes) {
    thread_local std::string rest;
    rest.assign(out, start + kMaxBodyBytes);
    out.resize(start + kMaxBodyBytes);
    for (std::size_t offset = 0; offset < rest.size(); offset += kMaxBodyBytes) {
      const std::string_view body = std::string_view(rest).substr(offset, kMaxBodyBytes);
      out.append(1, kFrameEnd).append(FrameHead(AMQP_FRAME_BODY, body.size())).append(body);
    }
  }
  out += kFrameEnd;
}

std::string ConsumeFrame(std::string_view queue, std::uint64_t consumer) {
  Fields method;
  method.Long(AMQP_BASIC_CONSUME_METHOD).Short(/*reserved*/ 0);
  method.ShortString(queue)
      .ShortString(std::to_string(consumer))
      .Octet(/*flags*/ 0)
      .Long(/*arguments*/ 0);
  return WholeFrame(AMQP_FRAME_METHOD, method);
}

std::string CancelFrame(std::uint64_t consumer) {
  Fields method;
  method.Long(AMQP_BASIC_CANCEL_METHOD).ShortString(std::to_string(consumer)).Octet(/*no-wait*/ 0);
  return WholeFrame(AMQP_FRAME_METHOD, method);
}

std::string AckUpToFrame(std::uint64_t delivery_tag) {
  Fields method;
  method.Long(AMQP_BASIC_ACK_METHOD).LongLong(delivery_tag).Octet(/*multiple*/ 1);
  return WholeFrame(AMQP_FRAME_METHOD, method);
}

Frame ReadFrame(Connection& connection) {
  std::string_view head = connection.Read(kFrameHeadBytes);
  Frame frame{.type = Take<std::uint8_t>(head)};
  Take<amqp_channel_t>(head);
  frame.body = connection.Read(Take<std::uint32_t>(head), sizeof kFrameEnd);
  if (frame.type == AMQP_FRAME_METHOD) frame.method = Take<amqp_method_number_t>(frame.body);

  if (frame.method == AMQP_CHANNEL_CLOSE_METHOD || frame.method == AMQP_CONNECTION_CLOSE_METHOD) {
    const auto code = Take<std::uint16_t>(frame.body);
    Fail("closed by the server with {}: {}", code, TakeShortString(frame.body));
  }
  if (frame.method == AMQP_BASIC_NACK_METHOD) Fail("a publish was refused");
  return frame;
}

Confirm ParseConfirm(const Frame& frame) {
  std::string_view fields = frame.body;
  return {.tag = Take<std::uint64_t>(fields),
          .covers_earlier = (Take<std::uint8_t>(fields) & 1) != 0};
}

std::uint64_t ParsePayloadSize(const Frame& frame) {
  std::string_view fields = frame.body;
  Take<std::uint32_t>(fields);  // The class and the weight.
  return Take<std::uint64_t>(fields);
}

std::uint64_t ParseDeliveryTag(const Frame& frame) {
  std::string_view fields = frame.body;
  TakeShortString(fields);  // The consumer tag.
  return Take<std::uint64_t>(fields);
}

}  // namespace tidings::bench::rabbit
