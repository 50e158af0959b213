#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/wire.h"

namespace tidings {

// Takes varints and runs of bytes off the front of a buffer. A read returns false if what it wants
// is not all there.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes)
      : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  // Also fails if the varint has more bytes than `max_bits` need.
  [[gnu::always_inline]] bool ReadVarint(std::uint64_t& value, int max_bits = 64) {
    if (at_ != end_ && static_cast<std::uint8_t>(*at_) < 0x80) {
      value = static_cast<std::uint8_t>(*at_++);
      return true;
    }
    wire::Reader reader({at_, remaining()});
    const bool complete = reader.ReadVarint(value, max_bits);
    at_ = reader.position();
    return complete;
  }

  bool ReadBytes(std::uint64_t count, std::string_view& bytes) {
    if (count > remaining()) return false;
    bytes = {at_, count};
    at_ += count;
    return true;
  }

  bool Skip(std::uint64_t count) {
    std::string_view ignored;
    return ReadBytes(count, ignored);
  }

  // Requires that something has been read.
  std::uint8_t last_byte() const { return static_cast<std::uint8_t>(at_[-1]); }
  std::size_t remaining() const { return end_ - at_; }

 private:
  const char* at_;
  const char* end_;
};

}  // namespace tidings
