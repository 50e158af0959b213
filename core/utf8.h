#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tidings {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool IsUtf8BySimd(std::string_view text);

// Most strings in a message are short and ASCII, and setting up the vector code would cost more
// than looking at them.
inline bool IsUtf8(std::string_view text) {
  constexpr std::size_t kShortBytes = 64;
  if (text.size() > kShortBytes) return IsUtf8BySimd(text);

  std::uint64_t bits = 0;
  const auto add_word_at = [&](std::size_t offset) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + offset, sizeof word);
    bits |= word;
  };
  if (text.size() < sizeof bits) {
    for (const char byte : text) bits |= static_cast<std::uint8_t>(byte);
  } else {
    const std::size_t last = text.size() - sizeof bits;
    for (std::size_t offset = 0; offset < last; offset += sizeof bits) add_word_at(offset);
    add_word_at(last);
  }
  return (bits & 0x8080808080808080) == 0 || IsUtf8BySimd(text);
}

inline bool IsUtf8Continuation(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace tidings
