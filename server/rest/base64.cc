#include "server/rest/base64.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace tidings::rest {
namespace {

// A group of four characters decodes to a word: its three bytes, in the order of a little-endian
// store, under a mark for each alphabet that the group is outside of.
static_assert(std::endian::native == std::endian::little);
constexpr std::uint32_t kNotStandard = 1U << 24;
constexpr std::uint32_t kNotUrlSafe = 1U << 25;
constexpr std::uint32_t kNotBase64 = kNotStandard | kNotUrlSafe;

// By place in the group, then by character.
constexpr auto kShares = [] {
  constexpr std::string_view kCommon =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  std::array<std::array<std::uint32_t, 256>, 4> shares{};
  for (std::size_t place = 0; place < shares.size(); ++place) {
    const auto share = [&](std::uint32_t value) {
      return __builtin_bswap32(value << (26 - 6 * place));
    };
    auto& of = shares[place];
    of.fill(kNotBase64);
    for (std::uint32_t value = 0; value < kCommon.size(); ++value)
      of[static_cast<unsigned char>(kCommon[value])] = share(value);
    of['+'] = share(62) | kNotUrlSafe;
    of['/'] = share(63) | kNotUrlSafe;
    of['-'] = share(62) | kNotStandard;
    of['_'] = share(63) | kNotStandard;
  }
  return shares;
}();

std::uint32_t DecodeGroup(std::string_view group) {
  const auto share = [&](std::size_t place) {
    return kShares[place][static_cast<unsigned char>(group[place])];
  };
  return share(0) | share(1) | share(2) | share(3);
}

std::string_view Unpadded(std::string_view text) {
  if (text.size() % 4 == 0 && text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
  return text;
}

}  // namespace

std::size_t Base64DecodedSize(std::string_view text) { return Unpadded(text).size() * 3 / 4; }

bool AppendBase64Decoded(std::string_view text, std::string& out) {
  const std::size_t start = out.size();
  const std::size_t size = Base64DecodedSize(text);
  text = Unpadded(text);
  out.resize(start + size + sizeof(std::uint32_t));
  char* next = out.data() + start;
  std::uint32_t marks = 0;
  const auto store = [&](std::uint32_t word) {
    std::memcpy(next, &word, sizeof word);
    next += 3;
    marks |= word;
  };
#pragma GCC unroll 4
  for (; text.size() >= 4; text.remove_prefix(4)) store(DecodeGroup(text));
  std::array last = {'A', 'A', 'A', 'A'};
  std::ranges::copy(text, last.begin());
  store(DecodeGroup({last.data(), last.size()}));
  const bool has_spare_bits = text.size() == 1 || out[start + size] != 0;
  out.resize(start + size);
  return !has_spare_bits && (marks & kNotBase64) != kNotBase64;
}

}  // namespace tidings::rest
