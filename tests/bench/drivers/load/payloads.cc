#include "tests/bench/drivers/load/payloads.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "tests/bench/drivers/load/fail.h"

namespace tidings::bench {
namespace {

// The noise recurs only after this many bytes.
constexpr std::uint64_t kNoisePeriod = (16 << 20) - 3;
constexpr std::uint64_t kNoiseSeed = 1;

}  // namespace

Payloads::Payloads(std::size_t payload_bytes)
    : payload_bytes_(payload_bytes),
      noise_((kNoisePeriod + payload_bytes) / sizeof(std::uint64_t) + 1) {
  std::ranges::generate(noise_, std::mt19937_64(kNoiseSeed));
}

char* Payloads::Write(const PayloadHeader& header, char* out) const {
  std::memcpy(out, &header, sizeof header);
  const std::string_view body = Body(header.sequence);
  out += sizeof header;
  return out + body.copy(out, body.size());
}

void Payloads::Append(const PayloadHeader& header, std::string& out) const {
  out.append(reinterpret_cast<const char*>(&header), sizeof header).append(Body(header.sequence));
}

PayloadHeader Payloads::Verify(std::string_view payload, std::uint64_t sent) const {
  if (payload.size() != payload_bytes_) {
    Fail("received a payload of {} bytes, not {}", payload.size(), payload_bytes_);
  }
  PayloadHeader header{};
  std::memcpy(&header, payload.data(), sizeof header);
  if (header.sequence >= sent || payload.substr(sizeof header) != Body(header.sequence)) {
    Fail("received a damaged or unknown payload, sequence {}", header.sequence);
  }
  return header;
}

std::string_view Payloads::Body(std::uint64_t sequence) const {
  return {noise().data() + sequence * payload_bytes_ % kNoisePeriod,
          payload_bytes_ - sizeof(PayloadHeader)};
}

}  // namespace tidings::bench
