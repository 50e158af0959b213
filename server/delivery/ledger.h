#pragma once

#include <deque>

#include "server/delivery/ack_winners.h"
#include "server/delivery/holdings.h"
#include "server/delivery/key_table.h"
#include "server/delivery/lease_table.h"
#include "server/delivery/outcomes.h"
#include "server/delivery/retry.h"

namespace tidings {

// Where each message of one subscription stands, and the moves that keep the parts in step.
//
// A message of the backlog is free, leased or parked. A parked one waits for its retry, or to be
// dead-lettered. picking.h, settling.h and state_codec.h are the three jobs done on a ledger.
// It has no clock, disk or socket, and is not thread-safe.
struct Ledger {
  // Messages at the start of a range that stand alike.
  struct Stretch {
    SequenceRange range;
    bool free = false;
    int failures = 0;
  };

  Ledger(const DeliveryPolicy& initial_policy, Sequence next);

  // The first stretch of the backlog within `range`. Its own range is empty if there is none.
  Stretch FirstStretchIn(SequenceRange range) const;

  // When a lease next runs out, or a retry comes due that a consumer is waiting for.
  Instant NextDue(Instant now) const;

  // What its leases, retries and keys take, or may come to take as acks split them.
  std::size_t MemoryBytes() const;

  // How many more messages it has the memory to keep track of. One that tracks hardly any always
  // has some, so that others cannot stop it.
  std::int64_t RoomForMessages() const;

  // Takes messages out of the backlog for good. `winner` is the lease whose ack did it, if any.
  void Settle(SequenceRange range, LeaseId winner);

  // Notes that more than one ack id may exist for each of these messages.
  void MarkContested(SequenceRange range);

  // Parks free messages until their retry.
  void ParkForRetry(SequenceRange range, bool ordered, Instant due);
  void ParkForDeadLetter(SequenceRange range);

  // Parks the free messages that have no attempts left. Requires that `keys` has none of them.
  void ParkExhausted();

  // Moves on the keys whose heads are in `range`, after those have changed state.
  void ReviewKeysIn(SequenceRange range);
  void ReviewKey(KeyHash hash);

  // These settle messages without an ack id, and return how many the backlog had.
  std::uint64_t Drop(SequenceRange range);
  std::uint64_t ExpireBefore(Sequence end);

  // Ends every lease, and voids every ack id.
  void VoidAckIds(LeaseId fresh);

  // Voids the ack ids, and forgets failures.
  void Seek(const MessageSet& backlog, Sequence next, LeaseId fresh);

  void Detach();
  void SetPolicy(const DeliveryPolicy& new_policy, Sequence next, LeaseId fresh);

  // `fresh`, here and above, is higher than any lease id from before a restart, which may have
  // forgotten the last one.
  LeaseId NextLeaseId(LeaseId fresh) const;

  DeliveryPolicy policy;
  std::size_t memory_limit = std::numeric_limits<std::size_t>::max();
  Holdings holdings;
  FlowControl flow;
  LeaseTable leases{flow};
  RangeMap<int> failure_counts;  // Also has the contested messages that never failed, with 0.
  SequenceSet parked;
  RetryQueue retries;
  std::deque<SequenceRange> dead_letters;
  KeyTable keys;
  SequenceSet early_acks;  // Acked before an earlier message of their key, so not yet in effect.
  AckWinners winners;
  Sequence cursor{};  // Free messages before it are all in `keys`.
  LeaseId last_lease = LeaseId::kNone;
  LeaseId first_valid_lease = LeaseId::kNone;
  LeaseId first_lease_since_load = LeaseId::kNone;
  Sequence end_at_load{};
  LeaseId last_excused_lease = LeaseId::kNone;  // Those up to it fail without using an attempt.
  int generation = 0;  // Changes when all leases and parking are forgotten, as by a seek.
  bool retries_go_first = true;
  bool paused = false;
  std::uint64_t dropped_by_retention = 0;
  std::uint64_t dead_lettered = 0;
  DeliveryOutcomes outcomes;

 private:
  void ForgetDeliveries();
  void ChooseWhatIsDurable();
};

}  // namespace tidings
