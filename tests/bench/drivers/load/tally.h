#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/bench/drivers/load/clock.h"
#include "tests/bench/drivers/load/options.h"
#include "tests/bench/drivers/load/payloads.h"

namespace tidings::bench {

inline constexpr std::size_t kCacheLineBytes = 64;

// What one subscription has received.
//
// One thread records. Others may read received() at any time, and the rest once it has finished.
class alignas(kCacheLineBytes) Tally {
 public:
  explicit Tally(const Options& options)
      : seen_(options.count), records_latency_(options.open_loop()) {}

  // Returns false for a duplicate.
  bool Record(const PayloadHeader& message) {
    if (seen_[message.sequence]) {
      ++duplicates_;
      return false;
    }
    seen_[message.sequence] = true;
    const std::uint64_t earlier = received_.load(std::memory_order_relaxed);
    if (earlier == 0) first_delivery_ = Clock::now();
    if (records_latency_) latencies_.push_back(Clock::now() - message.sent_at);
    received_.store(earlier + 1, std::memory_order_release);  // Cheaper than an atomic increment.
    return true;
  }

  std::uint64_t received() const { return received_; }
  std::uint64_t duplicates() const { return duplicates_; }
  Instant first_delivery() const { return first_delivery_; }
  const std::vector<Clock::duration>& latencies() const { return latencies_; }

 private:
  std::vector<bool> seen_;
  const bool records_latency_;
  std::atomic<std::uint64_t> received_ = 0;
  std::uint64_t duplicates_ = 0;
  Instant first_delivery_;
  std::vector<Clock::duration> latencies_;
};

}  // namespace tidings::bench
