#include "server/delivery/ledger.h"

namespace tidings {
namespace {

constexpr SequenceRange kAllSequences{Sequence{}, kEndOfTime};

constexpr std::size_t kBytesPerLease = 96;
constexpr std::size_t kBytesPerCount = 32;
constexpr std::size_t kBytesPerRetry = 40;

std::size_t BytesOfUnsettled(const Ledger& ledger) {
  const RangeMap<Lease>& runs = ledger.leases.runs();
  // Acking every second message of a run leaves a run for each of the others.
  const std::size_t split_runs = ledger.policy.acks_whole_runs ? 0 : runs.sequence_count() / 2;
  return std::max(runs.run_count(), split_runs) * kBytesPerLease + ledger.leases.pinned_bytes() +
         ledger.failure_counts.run_count() * kBytesPerCount +
         (ledger.retries.size() + ledger.dead_letters.size()) * kBytesPerRetry +
         ledger.keys.MemoryBytes();
}

}  // namespace

Ledger::Ledger(const DeliveryPolicy& initial_policy, Sequence next)
    : policy(initial_policy), holdings(policy, next) {
  ChooseWhatIsDurable();
}

Ledger::Stretch Ledger::FirstStretchIn(SequenceRange range) const {
  range.begin = holdings.backlog().NextFrom(range.begin);
  if (range.empty()) return {};
  const bool is_leased = leases.runs().At(range) != nullptr;
  const int* failures = failure_counts.At(range);
  const bool is_parked = parked.Covers(range);
  holdings.backlog().Covers(range);
  return {range, !is_leased && !is_parked, failures != nullptr ? *failures : 0};
}

Instant Ledger::NextDue(Instant now) const {
  // A retry that is due already, with a consumer waiting, waits for its batch to be read.
  const bool retry_matters = flow.waiting_count() > 0 && retries.next_due() > now;
  return std::min(leases.next_deadline(), retry_matters ? retries.next_due() : kNever);
}

std::size_t Ledger::MemoryBytes() const {
  return BytesOfUnsettled(*this) + winners.runs().run_count() * 2 * kBytesPerCount;
}

std::int64_t Ledger::RoomForMessages() const {
  constexpr std::size_t kAlwaysAllowedBytes = 2 << 10;
  const auto left = [](std::size_t limit, std::size_t used) {
    return limit - std::min(limit, used);
  };
  const std::size_t bytes = std::max(left(memory_limit, MemoryBytes()),
                                     left(kAlwaysAllowedBytes, BytesOfUnsettled(*this)));
  return static_cast<std::int64_t>(bytes / kBytesPerLease);
}

void Ledger::Settle(SequenceRange range, LeaseId winner) {
  if (policy.exactly_once) {
    const auto record = [&](SequenceRange part, const auto&) {
      winners.Record(part, winner, last_lease);
    };
    failure_counts.ForEachIn(range, record);
    if (winner == LeaseId::kNone) leases.runs().ForEachIn(range, record);
  }
  leases.End(range);
  failure_counts.Erase(range);
  parked.Remove(range);
  early_acks.Remove(range);
  holdings.Remove(range);
  ReviewKeysIn(range);
}

void Ledger::MarkContested(SequenceRange range) {
  for (SequenceRange part = range; !part.empty(); part = {part.end, range.end}) {
    if (failure_counts.At(part) == nullptr) failure_counts.Set(part, 0);
  }
}

void Ledger::ParkForRetry(SequenceRange range, bool ordered, Instant due) {
  parked.Add(range);
  retries.Push(due, {range, ordered});
}

void Ledger::ParkForDeadLetter(SequenceRange range) {
  parked.Add(range);
  dead_letters.push_back(range);
}

void Ledger::ParkExhausted() {
  if (!policy.counts_attempts()) return;
  failure_counts.ForEachIn(kAllSequences, [&](SequenceRange range, int failures) {
    if (failures < policy.max_attempts) return;
    for (Stretch stretch; !(stretch = FirstStretchIn(range)).range.empty();) {
      if (stretch.free) ParkForDeadLetter(stretch.range);
      range.begin = stretch.range.end;
    }
  });
}

void Ledger::ReviewKeysIn(SequenceRange range) {
  for (KeyHash hash{}; (hash = keys.FirstHeadIn(range)) != KeyHash::kNone;) {
    range.begin = keys.Find(hash)->head() + 1;
    ReviewKey(hash);
  }
}

void Ledger::ReviewKey(KeyHash hash) {
  while (const KeyTable::Key* key = keys.Find(hash)) {
    SequenceRange front = key->messages.front();
    if (const Sequence unacked = holdings.backlog().NextFrom(front.begin); unacked > front.begin) {
      keys.DropBefore(hash, unacked);
    } else if (early_acks.Covers(front)) {
      outcomes.acked += holdings.backlog().CountIn(front);
      early_acks.Remove(front);
      failure_counts.Erase(front);
      holdings.Remove(front);
    } else {
      front.end = front.begin + 1;
      return keys.SetReady(hash, !key->has_batch_out() && FirstStretchIn(front).free);
    }
  }
}

std::uint64_t Ledger::Drop(SequenceRange range) {
  const std::uint64_t count = holdings.backlog().CountIn(range);
  if (count > 0) Settle(range, LeaseId::kNone);
  return count;
}

std::uint64_t Ledger::ExpireBefore(Sequence end) {
  const std::uint64_t count = Drop({holdings.backlog().First(), end});
  dropped_by_retention += count;
  return count;
}

void Ledger::VoidAckIds(LeaseId fresh) {
  ForgetDeliveries();
  last_lease = first_valid_lease = NextLeaseId(fresh);
  winners.Reset(first_valid_lease);
}

void Ledger::Seek(const MessageSet& backlog, Sequence next, LeaseId fresh) {
  VoidAckIds(fresh);
  failure_counts.Erase(kAllSequences);
  holdings.ReplaceBacklog(backlog, next);
}

void Ledger::Detach() {
  ForgetDeliveries();
  failure_counts.Erase(kAllSequences);
  winners.Reset(last_lease);
  holdings.Clear();
}

void Ledger::SetPolicy(const DeliveryPolicy& new_policy, Sequence next, LeaseId fresh) {
  const bool changes_mode = new_policy.exactly_once != policy.exactly_once;
  policy = new_policy;
  if (changes_mode) {
    // The two modes mean different things by an early ack and by a voided lease.
    if (policy.ordered) {
      ForgetDeliveries();
      ParkExhausted();
    }
    // Nothing says how the ids issued so far have fared, except for those still running.
    last_lease = NextLeaseId(fresh);
    winners.Reset(last_lease);
    if (policy.exactly_once) {
      leases.runs().ForEachIn(kAllSequences,
                              [&](SequenceRange range, const Lease&) { MarkContested(range); });
    }
  }
  holdings.SetRetainsAcked(policy.retains_acked, next);
  ChooseWhatIsDurable();
}

LeaseId Ledger::NextLeaseId(LeaseId fresh) const { return std::max(Successor(last_lease), fresh); }

void Ledger::ForgetDeliveries() {
  leases.End(kAllSequences);
  parked = early_acks = SequenceSet();
  retries.Clear();
  dead_letters.clear();
  keys = {};
  cursor = {};
  ++generation;
}

void Ledger::ChooseWhatIsDurable() {
  leases.runs_to_save().SetDurable(policy.exactly_once);
  failure_counts.SetDurable(policy.exactly_once || policy.counts_attempts());
  winners.runs_to_save().SetDurable(true);
}

}  // namespace tidings
