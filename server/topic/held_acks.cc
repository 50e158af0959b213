#include "server/topic/held_acks.h"

#include <algorithm>

namespace tidings {

bool HeldAcks::ShouldHold(const LeaseChange& change) const {
  constexpr std::size_t kMaxHeld = 1024;
  return !change.deadline && change.runs.size() == 1 && held_.size() < kMaxHeld &&
         IsOutOfTurn(ledger_, change.runs.front());
}

void HeldAcks::Hold(LeaseChange ack, LeaseChangeReply reply, Instant now) {
  constexpr std::chrono::milliseconds kPatience{250};
  const Sequence sequence = ack.runs.front().range.begin;
  held_.emplace(sequence, Held{std::move(ack), std::move(reply), now + kPatience});
}

std::optional<HeldAcks::Held> HeldAcks::TakeReady(Instant now) {
  const auto ready = std::ranges::find_if(held_, [&](const auto& entry) {
    return entry.second.deadline <= now || !IsOutOfTurn(ledger_, entry.second.ack.runs.front());
  });
  if (ready == held_.end()) return std::nullopt;
  return std::move(held_.extract(ready).mapped());
}

Instant HeldAcks::next_deadline() const {
  Instant next = kNever;
  for (const auto& [sequence, held] : held_) next = std::min(next, held.deadline);
  return next;
}

}  // namespace tidings
