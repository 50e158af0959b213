#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

#include "tests/bench/drivers/load/clock.h"
#include "tests/bench/drivers/load/options.h"

namespace tidings::bench {

// Counts the deliveries that a consumer has yet to ack, and says when to send their acks.
class PendingAcks {
 public:
  explicit PendingAcks(const Options& options)
      : batch_(options.ack_batch),
        delay_(std::chrono::round<Clock::duration>(
            std::chrono::duration<double, std::milli>(options.ack_delay_ms))) {}

  void Add() {
    if (count_++ == 0) due_ = Clock::now() + delay_;
  }

  // Returns how many there were.
  std::uint64_t Clear() { return std::exchange(count_, 0); }

  bool empty() const { return count_ == 0; }
  bool full() const { return count_ >= batch_; }
  // When the oldest has waited long enough. Requires !empty().
  Instant due() const { return due_; }
  bool Overdue() const { return !empty() && Clock::now() >= due_; }

 private:
  std::uint64_t batch_;
  Clock::duration delay_;
  std::uint64_t count_ = 0;
  Instant due_;
};

}  // namespace tidings::bench
