// Ends leases: by ack, by nack, and by time.
#pragma once

#include <span>
#include <vector>

#include "server/delivery/ledger.h"

namespace tidings {

// Ack ids that exactly-once delivery did not accept.
struct Refusal {
  enum class Reason : std::uint8_t {
    kInvalid,    // Its lease has ended, or a newer one has replaced it.
    kUnordered,  // An earlier message of its key is not acked yet. It may be sent again.
  };

  AckRun run;
  Reason reason;
};

// These require `runs` in order of sequence, and within the log. Only exactly-once refuses any.
std::vector<Refusal> Acknowledge(Ledger& ledger, std::span<const AckRun> runs, Instant now);

// Whether exactly-once would refuse an ack of `run` only because an earlier one is missing.
bool IsOutOfTurn(const Ledger& ledger, AckRun run);

// Fails the leases. Messages with attempts left come back after `backoff`.
std::vector<Refusal> Nack(Ledger& ledger, std::span<const AckRun> runs, Backoff backoff,
                          Instant now);

// Sets the leases to end `deadline` from now. Zero is a nack, with the policy's backoff.
std::vector<Refusal> ModifyDeadline(Ledger& ledger, std::span<const AckRun> runs, Duration deadline,
                                    Instant now);

// Ends leases whose messages nobody has tried. They count as no attempt, and wait for no backoff.
std::vector<Refusal> GiveBack(Ledger& ledger, std::span<const AckRun> runs, Instant now);

// Fails the leases that are due. Returns whether there were any.
bool ExpireLeases(Ledger& ledger, Instant now);

}  // namespace tidings
