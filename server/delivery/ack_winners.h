#pragma once

#include <deque>

#include "server/delivery/ack_id.h"
#include "server/delivery/range_map.h"

namespace tidings {

// Under exactly-once, tells a repeat of the ack that settled a message from an ack that lost to it.
//
// A message that was only ever delivered once needs no record: its one id must be the winner. The
// records of the others are bounded, and an id that is older than they reach counts as a loser.
class AckWinners {
 public:
  const RangeMap<LeaseId>& runs() const { return winners_; }
  RangeMap<LeaseId>& runs_to_save() { return winners_; }
  LeaseId first_remembered() const { return first_remembered_; }

  // `winner` is LeaseId::kNone if the messages left without an ack. `newest` is the last id issued.
  void Record(SequenceRange range, LeaseId winner, LeaseId newest);

  // As Record(), but forgets nothing.
  void Restore(SequenceRange range, LeaseId winner, LeaseId newest);

  // Requires that the messages have left the backlog. Shortens `range` to where the answer holds.
  bool Won(SequenceRange& range, LeaseId lease) const;

  void Reset(LeaseId first_remembered);

 private:
  struct Entry {
    SequenceRange range;
    LeaseId newest;
  };

  RangeMap<LeaseId> winners_;
  std::deque<Entry> oldest_first_;
  LeaseId first_remembered_ = LeaseId::kNone;
};

}  // namespace tidings
