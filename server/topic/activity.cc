#include "server/topic/activity.h"

#include <algorithm>

namespace tidings {

void AckPace::NoteLease(LeaseId lease, Instant now) {
  constexpr std::chrono::seconds kMarkSpan{5};
  // So many that the oldest is slow whenever an older one has been dropped.
  constexpr std::size_t kMostMarks = kSlow / kMarkSpan + 2;
  if (now >= next_mark_) {
    next_mark_ = now + kMarkSpan;
    if (marks_.size() == kMostMarks) marks_.erase(marks_.begin());
    marks_.emplace_back();
  }
  marks_.back() = {lease, now};
}

void AckPace::NoteAcks(std::span<const AckRun> runs, Instant now) {
  if (now >= minute_.end) {
    earlier_slow_minute_ = last_slow_minute();
    minute_ = {now + std::chrono::minutes(1)};
  }
  last_ack_ = now;
  for (const AckRun& run : runs) {
    minute_.acks += run.range.size();
    if (IsSlow(run.lease, now)) minute_.slow_acks += run.range.size();
  }
}

bool AckPace::IsSlow(LeaseId lease, Instant now) const {
  const auto mark = std::ranges::lower_bound(marks_, lease, {}, &Mark::lease);
  return mark != marks_.end() && now >= mark->time + kSlow;
}

Instant AckPace::last_slow_minute() const {
  return minute_.slow_acks * 1000 > minute_.acks ? last_ack_ : earlier_slow_minute_;
}

void Activity::NoteGrant(const Grant& grant, Instant now) {
  pace.NoteLease(grant.lease, now);
  for (const SelectedRun& run : grant.runs) {
    delivered += run.range.size();
    if (run.failures > 0) redelivered += run.range.size();
  }
}

void Activity::NoteFailure(const FailureCause& cause, WallTime now) {
  last_sink_error = {cause.message.substr(0, cause.shown_bytes), now,
                     cause.stage == FailureCause::Stage::kTransform};
}

}  // namespace tidings
