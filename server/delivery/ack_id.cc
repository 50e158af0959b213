#include "server/delivery/ack_id.h"

#include <cstring>
#include <utility>

namespace tidings {
namespace {

// An id is a letter that says if the message is ordered, then three numbers in base 64.
constexpr char kOrderedMark = 'K';
constexpr char kUnorderedMark = 'T';
constexpr std::size_t kSubscriptionDigits = 10;
constexpr std::size_t kLeaseDigits = 10;
constexpr std::size_t kSequenceDigits = 9;
constexpr std::size_t kPrefixBytes = 1 + kSubscriptionDigits + kLeaseDigits;
static_assert(kPrefixBytes + kSequenceDigits == kAckIdBytes);

constexpr std::string_view kDigits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
constexpr std::uint8_t kNotADigit = 0xff;
constexpr std::array<std::uint8_t, 256> kDigitValues = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(kNotADigit);
  for (std::uint8_t value = 0; value < 64; ++value)
    values[static_cast<std::uint8_t>(kDigits[value])] = value;
  return values;
}();

template <std::size_t Count>
char* WriteDigits(std::uint64_t value, char* out) {
#pragma GCC unroll 10
  for (std::size_t i = 0; i < Count; ++i) out[i] = kDigits[(value >> (6 * (Count - 1 - i))) & 63];
  return out + Count;
}

template <std::size_t Count>
std::optional<std::uint64_t> ReadDigits(const char* text) {
  std::uint64_t value = 0;
  std::uint8_t all_bits = 0;
#pragma GCC unroll 10
  for (std::size_t i = 0; i < Count; ++i) {
    const std::uint8_t digit = kDigitValues[static_cast<std::uint8_t>(text[i])];
    all_bits |= digit;
    value = value << 6 | digit;
  }
  return all_bits == kNotADigit ? std::nullopt : std::optional(value);
}

}  // namespace

AckIdWriter::AckIdWriter(SubscriptionId subscription, const AckRun& run) {
  text_[0] = run.ordered ? kOrderedMark : kUnorderedMark;
  char* out = WriteDigits<kSubscriptionDigits>(static_cast<std::uint64_t>(subscription), &text_[1]);
  WriteDigits<kLeaseDigits>(static_cast<std::uint64_t>(run.lease), out);
}

char* AckIdWriter::Write(Sequence sequence, char* out) const {
  std::memcpy(out, text_.data(), kPrefixBytes);
  return WriteDigits<kSequenceDigits>(ValueOf(sequence), out + kPrefixBytes);
}

std::optional<AckId> AckIdReader::Read(std::string_view text) {
  const std::string_view previous = std::exchange(known_prefix_, {});
  if (text.size() != kAckIdBytes) return std::nullopt;
  if (previous.empty() || std::memcmp(text.data(), previous.data(), kPrefixBytes) != 0) {
    const auto subscription = ReadDigits<kSubscriptionDigits>(&text[1]);
    const auto lease = ReadDigits<kLeaseDigits>(&text[1 + kSubscriptionDigits]);
    if (!subscription || !lease || (text[0] != kOrderedMark && text[0] != kUnorderedMark)) {
      return std::nullopt;
    }
    known_ = {SubscriptionId{*subscription},
              {.lease = LeaseId{*lease}, .ordered = text[0] == kOrderedMark}};
  }
  known_prefix_ = text.substr(0, kPrefixBytes);
  const auto sequence = ReadDigits<kSequenceDigits>(&text[kPrefixBytes]);
  if (!sequence) return std::nullopt;
  known_.run.range = {Sequence{*sequence}, Sequence{*sequence + 1}};
  return known_;
}

}  // namespace tidings
