#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/drivers/load/clock.h"

namespace tidings::bench {

struct PayloadHeader {
  std::uint64_t sequence;
  Instant sent_at;
};

// Makes and checks payloads of one size: a header, then incompressible bytes that depend only on
// the sequence number, so a drain run can check what an earlier publish run wrote. Thread-safe.
class Payloads {
 public:
  explicit Payloads(std::size_t payload_bytes);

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
  std::size_t payload_bytes_;
  std::vector<std::uint64_t> noise_;
};

}  // namespace tidings::bench
