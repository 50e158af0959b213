#pragma once

#include <cstdint>
#include <vector>

#include "tests/bench/drivers/load/clock.h"

namespace tidings::bench {

struct Result {
  std::uint64_t published = 0;
  std::uint64_t messages = 0;  // Deliveries or, with no consumer, messages published.
  std::uint64_t duplicates = 0;
  Seconds elapsed{};
  Seconds cpu{};
  Instant first_delivery;
  std::vector<Clock::duration> latencies;  // Open loop only.
};

// Writes the line of JSON that the harness reads.
void Print(Result result);

}  // namespace tidings::bench
