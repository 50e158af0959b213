#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>

#include "tests/bench/drivers/load/clock.h"
#include "tests/bench/drivers/load/options.h"
#include "tests/bench/drivers/load/payloads.h"
#include "tests/bench/drivers/load/tally.h"

namespace tidings::bench {

// The messages of one publish request.
struct Batch {
  std::uint64_t first;
  std::uint64_t size;
  Instant sent_at;

  PayloadHeader Header(std::uint64_t index) const { return {first + index, sent_at}; }
};

// The progress of a process's one run: it paces the publisher and accounts for every message.
//
// One thread publishes, and one thread receives for each tally. A run that outlasts its timeout
// fails, which is how a lost message shows.
class Run {
 public:
  explicit Run(Options options);

  const Options& options() const { return options_; }
  const Payloads& payloads() const { return payloads_; }
  Tally& tally(std::uint64_t subscription) { return tallies_[subscription]; }

  // Starts the clock.
  void Start();

  // The size of the next publish request, or 0 once the count or the time is spent.
  std::uint64_t NextBatchSize() const;
  // Open loop: when the next request is to be sent.
  Instant NextDue() const;
  // Closed loop: whether another request stays within the limits on flight and lag.
  bool HasRoom() const;
  // Counts `size` more messages as sent, and numbers them.
  Batch Send(std::uint64_t size, Instant at) { return {sent_.fetch_add(size), size, at}; }
  void Confirm(std::uint64_t messages) { confirmed_ += messages; }
  void StopSending() { sent_all_ = true; }

  std::uint64_t sent() const { return sent_; }
  bool sent_all() const { return sent_all_; }
  bool ConfirmedAll() const { return sent_all_ && confirmed_ == sent_; }
  bool ReceivedAll(const Tally& tally) const { return sent_all_ && tally.received() == sent_; }
  bool EveryoneReceivedAll() const { return sent_all_ && LeastReceived() == sent_; }

  // Checks every byte of a delivery. Returns its sequence number, or nothing for a duplicate.
  std::optional<std::uint64_t> Receive(Tally& tally, std::string_view payload) const {
    const PayloadHeader header = payloads_.Verify(payload, sent_);
    if (!tally.Record(header)) return std::nullopt;
    return header.sequence;
  }

  // Prints the result and exits. Call it once everything is confirmed, received and acked.
  [[noreturn]] void Finish() const;

 private:
  std::uint64_t LeastReceived() const;
  [[noreturn]] void FailAtTimeout() const;

  const Options options_;
  const Payloads payloads_;
  std::deque<Tally> tallies_;
  Instant started_at_;
  Seconds cpu_at_start_{};
  alignas(kCacheLineBytes) std::atomic<std::uint64_t> sent_ = 0;
  std::atomic<std::uint64_t> confirmed_ = 0;
  std::atomic<bool> sent_all_ = false;
};

}  // namespace tidings::bench
