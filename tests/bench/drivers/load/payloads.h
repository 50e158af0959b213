#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/drivers/load/clock.h"
#include "tests/bench/drivers/load/options.h"

namespace tidings::bench {

struct PayloadHeader {
  std::uint64_t sequence;
  Instant sent_at;  // Left out of a payload that is too small for it.
};

// Makes and checks payloads: a header, then incompressible bytes that depend only on
// the sequence number, so a drain run can check what an earlier publish run wrote. Thread-safe.
class Payloads {
 public:
  explicit Payloads(const Options& options);

  // Which of the run's sizes a payload has, as an index into the result of ForEachSize().
  std::size_t SizeIndex(std::uint64_t sequence) const {
    return std::min<std::size_t>(std::countr_one(sequence), sizes_.size() - 1);
  }
  std::size_t SizeOf(std::uint64_t sequence) const { return sizes_[SizeIndex(sequence)]; }

  // Returns encode(size) for each size, so that a driver can make its prefixes beforehand.
  template <class Encode>
  std::vector<std::string> ForEachSize(Encode encode) const {
    std::vector<std::string> encoded(sizes_.size());
    std::ranges::transform(sizes_, encoded.begin(), encode);
    return encoded;
  }

  // Writes a payload at `out` and returns its end.
  char* Write(const PayloadHeader& header, char* out) const;
  void Append(const PayloadHeader& header, std::string& out) const;

  // Fails the run unless `payload` is intact and one of the first `sent`.
  PayloadHeader Verify(std::string_view payload, std::uint64_t sent) const;

  // What follows the header. It is a part of noise().
  std::string_view Body(std::uint64_t sequence) const;
  std::string_view noise() const {
    return {reinterpret_cast<const char*>(noise_.data()), noise_.size() * sizeof noise_.front()};
  }

 private:
  std::vector<std::size_t> sizes_;  // Smallest first.
  std::size_t header_bytes_;
  std::uint64_t stride_;  // From one body to the next, in the noise.
  std::vector<std::uint64_t> noise_;
};

}  // namespace tidings::bench
