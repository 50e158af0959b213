#include "server/delivery/message_set.h"

namespace tidings {

std::uint64_t MessageSet::CountIn(SequenceRange range) const {
  return listed_.CountIn(range) + range.Intersect({tail_, kEndOfTime}).size();
}

Sequence MessageSet::NextFrom(Sequence from) const {
  return from >= tail_ ? from : std::min(tail_, listed_.NextFrom(from));
}

bool MessageSet::Covers(SequenceRange& range) const {
  if (range.begin >= tail_) return true;
  range.end = std::min(range.end, tail_);
  return listed_.Covers(range);
}

SequenceSet MessageSet::Within(SequenceRange range) const {
  SequenceSet part = listed_.Within(range);
  part.Add(range.Intersect({tail_, kEndOfTime}));
  return part;
}

void MessageSet::Add(const MessageSet& other) {
  listed_.Add(other.listed_);
  tail_ = std::min(tail_, other.tail_);
  listed_.Remove({tail_, kEndOfTime});
}

void MessageSet::Remove(SequenceRange range) {
  if (range.empty()) return;
  listed_.Remove(range);
  if (range.end <= tail_) return;
  listed_.Add({tail_, range.begin});
  tail_ = range.end;
}

void MessageSet::MoveTail(Sequence end, Sequence tail) {
  listed_.Add({tail_, end});
  tail_ = tail;
}

void MessageSet::RestoreTail(Sequence tail) {
  tail_ = tail;
  listed_.MarkSaved();
}

}  // namespace tidings
