#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/load/run.h"

namespace tidings::bench {

// Paces a run for the drivers of client libraries, whose own threads confirm and receive.
class Pacer {
 public:
  explicit Pacer(Run& run) : run_(run) {}

  // Calls `publish` whenever there is room, one call at a time, until the count or the time is
  // spent. Returns once everything is confirmed and received.
  void Drive(std::function<void(const Batch&)> publish) {
    publish_ = std::move(publish);
    run_.Start();
    while (!run_.sent_all()) {
      Await([this] { return run_.sent_all() || run_.HasRoom(); });
      if (!PublishWhileRoom()) std::this_thread::sleep_for(kRetryInterval);
    }
    Await([this] { return run_.ConfirmedAll() && run_.EveryoneReceivedAll(); });
  }

  // With single messages, each answer sends the next message from its own thread, as in the event
  // loops of the other drivers.
  void Confirm(std::uint64_t messages) {
    run_.Confirm(messages);
    if (run_.options().batch > 1 || !PublishWhileRoom()) Nudge();
  }

  // One thread at a time.
  void Receive(std::string_view payload) {
    run_.Receive(run_.tally(0), payload);
    Received();
  }

  // In place of Receive(), from a driver that has tallied the delivery itself.
  void Received() {
    if (run_.tally(0).received() % kReceivedPerNudge == 0) Nudge();
  }

 private:
  static constexpr std::uint64_t kReceivedPerNudge = 1024;

  // Returns false if another thread is at it.
  bool PublishWhileRoom() {
    if (publishing_.exchange(true)) return false;
    while (!run_.sent_all() && run_.HasRoom()) {
      if (const std::uint64_t size = run_.NextBatchSize()) {
        publish_(run_.Send(size, Instant()));
      } else {
        run_.StopSending();
      }
    }
    publishing_ = false;
    return true;
  }

  // The timeout makes up for the nudges that are left out.
  template <typename Condition>
  void Await(const Condition& condition) {
    while (!condition()) {
      std::unique_lock lock(mutex_);
      waiting_ = true;
      if (!condition()) nudged_.wait_for(lock, kRetryInterval);
    }
  }

  void Nudge() {
    if (!waiting_ || !waiting_.exchange(false)) return;
    {
      const std::lock_guard after_the_waiter_sleeps(mutex_);
    }
    nudged_.notify_one();
  }

  Run& run_;
  std::function<void(const Batch&)> publish_;
  std::atomic<bool> publishing_ = false;
  std::mutex mutex_;
  std::condition_variable nudged_;
  std::atomic<bool> waiting_ = false;
};

// Parses the common flags, and refuses the loads that a Pacer cannot drive.
inline Options ParsePacedOptions(CommandLine& flags, int argc, char** argv) {
  Options options = ParseOptions(flags, argc, argv);
  if (options.open_loop() || options.topics * options.subscriptions != 1 || !options.publishes ||
      !options.consumes) {
    Fail(
        "this driver publishes and consumes in a closed loop, with one topic and one subscription");
  }
  return options;
}

}  // namespace tidings::bench
