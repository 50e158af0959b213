#include "server/delivery/settling.h"

#include <climits>

namespace tidings {
namespace {

// Ends a voided lease. That is no failure of its messages.
void EndVoided(Ledger& ledger, SequenceRange range) {
  ledger.leases.End(range);
  ledger.MarkContested(range);
  ledger.ReviewKeysIn(range);
}

// A key's later messages must follow `failed` again, even those that were acked.
void VoidKeyAfter(Ledger& ledger, KeyHash hash, Sequence failed) {
  const KeyTable::Key& key = *ledger.keys.Find(hash);
  key.messages.ForEach([&](SequenceRange range) {
    const SequenceRange later = range.Intersect({failed + 1, key.leased_until});
    if (later.empty()) return range.begin < key.leased_until;
    if (ledger.policy.exactly_once) {
      // Their holder may be at work on them, so they are not sent again until it knows.
      ledger.leases.runs().ForEachIn(later, [&](SequenceRange part, Lease lease) {
        lease.voided = true;
        ledger.leases.Set(part, std::move(lease));
      });
    } else {
      ledger.leases.End(later);
      ledger.early_acks.Remove(later);
    }
    return true;
  });
  ledger.keys.EndBatchAt(hash, failed);
}

// Ends a lease, which is not voided, as if its messages had never been sent.
void EndUntried(Ledger& ledger, SequenceRange range, KeyHash hash, Instant now) {
  ledger.leases.End(range);
  if (ledger.policy.exactly_once) ledger.MarkContested(range);
  if (hash == KeyHash::kNone) return ledger.ParkForRetry(range, false, now);
  VoidKeyAfter(ledger, hash, range.begin);
  ledger.ReviewKey(hash);
}

// Handles a nack or an expiry of the start of `range`, which `lease` covers, and shortens `range`
// to the part that it handled.
void FailLease(Ledger& ledger, SequenceRange& range, const Lease& lease, Backoff backoff,
               Instant now) {
  if (lease.voided) return EndVoided(ledger, range);
  const KeyHash hash = lease.key;  // `lease` does not outlive its end.
  if (lease.id <= ledger.last_excused_lease) return EndUntried(ledger, range, hash, now);
  const bool ordered = hash != KeyHash::kNone;
  if (ordered) range.end = range.begin + 1;
  const int* earlier = ledger.failure_counts.At(range);
  const int failures = earlier == nullptr ? 1 : std::min(*earlier, INT_MAX - 2) + 1;
  ledger.leases.End(range);
  ledger.failure_counts.Set(range, failures);
  if (ordered) VoidKeyAfter(ledger, hash, range.begin);
  if (ledger.policy.counts_attempts() && failures >= ledger.policy.max_attempts) {
    ledger.ParkForDeadLetter(range);
  } else {
    ledger.ParkForRetry(range, ordered, now + backoff.After(failures));
  }
}

// What is leased is in the backlog, which is dearer to count.
void SettleAcked(Ledger& ledger, SequenceRange range, LeaseId id) {
  SequenceRange leased = range;
  const bool is_all_leased = ledger.leases.runs().At(leased) != nullptr && leased == range;
  ledger.outcomes.acked += is_all_leased ? range.size() : ledger.holdings.backlog().CountIn(range);
  ledger.Settle(range, id);
}

// Requires a lease that is not voided.
bool IsNextInOrder(const Ledger& ledger, const Lease& lease, Sequence sequence) {
  return lease.key == KeyHash::kNone || ledger.keys.Find(lease.key)->head() == sequence;
}

// A late ack counts if its message is the first that its key has unacked.
void AcknowledgeOrdered(Ledger& ledger, SequenceRange& range, LeaseId id) {
  const Lease* lease = ledger.leases.runs().At(range);
  if (lease != nullptr) {
    if (IsNextInOrder(ledger, *lease, range.begin)) return SettleAcked(ledger, range, id);
    if (lease->id != id) return;
    ledger.leases.End(range);
    ledger.early_acks.Add(range);
    return;
  }
  range.end = range.begin + 1;
  if (const KeyHash hash = ledger.keys.FirstHeadIn(range); hash != KeyHash::kNone) {
    // If an earlier message of the key has been sent again since, this one must follow it again.
    if (id >= ledger.keys.Find(hash)->last_lease) SettleAcked(ledger, range, id);
  } else if (range.begin == ledger.holdings.backlog().First()) {  // Its key is not read yet.
    SettleAcked(ledger, range, id);
  }
}

// Walks ack ids in parts that stand alike, and collects the refusals.
class Settler {
 public:
  explicit Settler(Ledger& ledger) : ledger_(ledger) {}

  // `handle(part)` deals with the start of `part.range`, and shortens it to that.
  template <typename Handle>
  std::vector<Refusal> ForEachPart(std::span<const AckRun> runs, Handle handle) {
    for (const AckRun& run : runs) {
      // The latter was of a message that a restored store has lost, and whose place another now
      // has.
      if (run.lease < ledger_.first_valid_lease ||
          (run.lease < ledger_.first_lease_since_load && run.range.end > ledger_.end_at_load)) {
        Refuse(run, Refusal::Reason::kInvalid);
        continue;
      }
      for (AckRun part = run; !part.range.empty(); part.range = {part.range.end, run.range.end}) {
        handle(part);
      }
    }
    return std::move(refusals_);
  }

  // The running lease that `part` names. If there is none, says so to the client unless these very
  // ids have acked their messages.
  const Lease* RunningLease(AckRun& part) {
    const Lease* lease = ledger_.leases.runs().At(part.range);
    if (lease != nullptr && lease->id == part.lease) return lease;
    if (ledger_.policy.exactly_once && (ledger_.holdings.backlog().Covers(part.range) ||
                                        !ledger_.winners.Won(part.range, part.lease))) {
      Refuse(part, Refusal::Reason::kInvalid);
    }
    return nullptr;
  }

  void RefuseVoided(const AckRun& part) {
    Refuse(part, Refusal::Reason::kInvalid);
    EndVoided(ledger_, part.range);
  }

  void Refuse(const AckRun& part, Refusal::Reason reason) {
    if (ledger_.policy.exactly_once) refusals_.push_back({part, reason});
  }

 private:
  Ledger& ledger_;
  std::vector<Refusal> refusals_;
};

}  // namespace

std::vector<Refusal> Acknowledge(Ledger& ledger, std::span<const AckRun> runs, Instant now) {
  ExpireLeases(ledger, now);
  Settler settler(ledger);
  return settler.ForEachPart(runs, [&](AckRun& part) {
    if (!ledger.policy.exactly_once) {
      return part.ordered ? AcknowledgeOrdered(ledger, part.range, part.lease)
                          : SettleAcked(ledger, part.range, part.lease);
    }
    const Lease* lease = settler.RunningLease(part);
    if (lease == nullptr) return;
    if (lease->voided) return settler.RefuseVoided(part);
    if (!IsNextInOrder(ledger, *lease, part.range.begin)) {
      return settler.Refuse(part, Refusal::Reason::kUnordered);
    }
    SettleAcked(ledger, part.range, part.lease);
  });
}

bool IsOutOfTurn(const Ledger& ledger, AckRun run) {
  if (!ledger.policy.exactly_once) return false;
  const Lease* lease = ledger.leases.runs().At(run.range);
  return lease != nullptr && lease->id == run.lease && !lease->voided &&
         !IsNextInOrder(ledger, *lease, run.range.begin);
}

std::vector<Refusal> Nack(Ledger& ledger, std::span<const AckRun> runs, Backoff backoff,
                          Instant now) {
  ExpireLeases(ledger, now);
  Settler settler(ledger);
  return settler.ForEachPart(runs, [&](AckRun& part) {
    const Lease* lease = settler.RunningLease(part);
    if (lease == nullptr) return;
    FailLease(ledger, part.range, *lease, backoff, now);
    ledger.outcomes.nacked.Add(part.range, now);
  });
}

std::vector<Refusal> ModifyDeadline(Ledger& ledger, std::span<const AckRun> runs, Duration deadline,
                                    Instant now) {
  if (deadline == Duration::zero()) return Nack(ledger, runs, ledger.policy.backoff, now);
  ExpireLeases(ledger, now);
  Settler settler(ledger);
  return settler.ForEachPart(runs, [&](AckRun& part) {
    const Lease* lease = settler.RunningLease(part);
    if (lease == nullptr) return;
    if (lease->voided) return settler.RefuseVoided(part);
    Lease extended = *lease;
    extended.deadline = now + deadline;
    ledger.leases.Set(part.range, std::move(extended));
  });
}

std::vector<Refusal> GiveBack(Ledger& ledger, std::span<const AckRun> runs, Instant now) {
  Settler settler(ledger);
  return settler.ForEachPart(runs, [&](AckRun& part) {
    const Lease* lease = settler.RunningLease(part);
    if (lease == nullptr) return;
    if (lease->voided) return EndVoided(ledger, part.range);
    EndUntried(ledger, part.range, lease->key, now);
  });
}

bool ExpireLeases(Ledger& ledger, Instant now) {
  const bool any = ledger.leases.next_deadline() <= now;
  while (ledger.leases.next_deadline() <= now) {
    auto [range, lease] = ledger.leases.FirstToExpire();
    FailLease(ledger, range, *lease, ledger.policy.backoff, lease->deadline);
    ledger.outcomes.expired.Add(range, now);
  }
  return any;
}

}  // namespace tidings
