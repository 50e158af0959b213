#pragma once

// Protobuf's wire format. Generated messages would allocate for every field, and the driver would
// then take CPU that the server needs.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tests/bench/drivers/load/fail.h"

namespace tidings::bench::pubsub {

enum WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kLengthDelimited = 2, kFixed32 = 5 };

inline void AppendVarint(std::string& out, std::uint64_t value) {
  for (; value > 0x7f; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

inline void AppendInteger(std::string& out, int field, std::uint64_t value) {
  AppendVarint(out, field << 3 | kVarint);
  AppendVarint(out, value);
}

// Starts a field whose `size` bytes the caller supplies.
inline void AppendLength(std::string& out, int field, std::size_t size) {
  AppendVarint(out, field << 3 | kLengthDelimited);
  AppendVarint(out, size);
}

inline void AppendBytes(std::string& out, int field, std::string_view value) {
  AppendLength(out, field, value.size());
  out += value;
}

inline std::uint64_t TakeVarint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  Fail("malformed varint in a response");
}

// Calls visit(field, bytes) for each length-delimited field of `message`, and skips the others.
template <class Visitor>
void ForEachField(std::string_view message, Visitor visit) {
  while (!message.empty()) {
    const std::uint64_t tag = TakeVarint(message);
    const std::uint64_t type = tag & 7;
    std::uint64_t size = 0;
    switch (type) {
      case kVarint:
        TakeVarint(message);
        break;
      case kFixed64:
        size = 8;
        break;
      case kLengthDelimited:
        size = TakeVarint(message);
        break;
      case kFixed32:
        size = 4;
        break;
      default:
        Fail("malformed tag in a response");
    }
    if (size > message.size()) Fail("truncated field in a response");
    if (type == kLengthDelimited) visit(static_cast<int>(tag >> 3), message.substr(0, size));
    message.remove_prefix(size);
  }
}

}  // namespace tidings::bench::pubsub
