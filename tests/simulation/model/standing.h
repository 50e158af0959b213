#pragma once

#include "tests/simulation/model/facts.h"

namespace tidings::simulation {

// What is known of one message on one subscription.
struct Standing {
  enum class Lease : std::uint8_t {
    kNone,
    kRunning,
    kVoided,    // Under exactly-once, it runs on after an earlier message of its key has failed.
    kDoubtful,  // It may be running, or have ended in any way.
  };

  bool surely_leased() const { return lease == Lease::kRunning || lease == Lease::kVoided; }

  // A dead letter may have left the backlog before anyone has seen it arrive.
  Maybe present() const { return exhausted == Maybe::kNo ? owed : Unsure(owed); }

  Maybe owed = Maybe::kNo;  // It is yet to be acked, dead-lettered, sought past or outlived.
  Maybe replayable = Maybe::kNo;

  Lease lease = Lease::kNone;
  std::uint64_t lease_id = 0;  // Of its last delivery.
  const Receiver* receiver = nullptr;
  WallTime deadline;
  int calls_in_flight = 0;

  bool acked_early = false;  // Before an earlier message of its key.
  std::uint64_t acked_by = 0;
  std::uint64_t perhaps_acked_by = 0;

  int fewest_failures = 0;
  int most_failures = 0;
  int durable_failures = 0;
  WallTime not_before;  // Bounds on the end of its backoff.
  WallTime ready_by;

  Maybe exhausted = Maybe::kNo;  // It is on its way to the dead-letter topic.
};

}  // namespace tidings::simulation
