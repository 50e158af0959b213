#include "tests/bench/drivers/load/payloads.h"

#include <algorithm>
#include <random>

#include "tests/bench/drivers/load/fail.h"

namespace tidings::bench {
namespace {

// The noise recurs only after this many bytes.
constexpr std::uint64_t kNoisePeriod = (16 << 20) - 3;
constexpr std::uint64_t kNoiseSeed = 1;
// Its golden section, which keeps neighbours of any size apart.
constexpr std::uint64_t kMixedStride = 10'368'887;

}  // namespace

Payloads::Payloads(const Options& options)
    : sizes_{options.payload_bytes},
      header_bytes_(options.payload_bytes < sizeof(PayloadHeader) ? sizeof PayloadHeader::sequence
                                                                  : sizeof(PayloadHeader)),
      stride_(options.mixed_sizes ? kMixedStride : options.payload_bytes),
      noise_((kNoisePeriod + options.payload_bytes) / sizeof(std::uint64_t) + 1) {
  while (options.mixed_sizes && sizes_.front() / 4 >= sizeof(PayloadHeader)) {
    sizes_.insert(sizes_.begin(), sizes_.front() / 4);
  }
  std::ranges::generate(noise_, std::mt19937_64(kNoiseSeed));
}

char* Payloads::Write(const PayloadHeader& header, char* out) const {
  out = std::copy_n(reinterpret_cast<const char*>(&header), header_bytes_, out);
  const std::string_view body = Body(header.sequence);
  return out + body.copy(out, body.size());
}

void Payloads::Append(const PayloadHeader& header, std::string& out) const {
  out.append(reinterpret_cast<const char*>(&header), header_bytes_).append(Body(header.sequence));
}

PayloadHeader Payloads::Verify(std::string_view payload, std::uint64_t sent) const {
  PayloadHeader header{};
  if (payload.copy(reinterpret_cast<char*>(&header), header_bytes_) < header_bytes_ ||
      header.sequence >= sent || payload.substr(header_bytes_) != Body(header.sequence)) {
    Fail("received a damaged or unknown payload of {} bytes, sequence {}", payload.size(),
         header.sequence);
  }
  return header;
}

std::string_view Payloads::Body(std::uint64_t sequence) const {
  return {noise().data() + sequence * stride_ % kNoisePeriod, SizeOf(sequence) - header_bytes_};
}

}  // namespace tidings::bench
