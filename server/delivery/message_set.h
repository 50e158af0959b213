#pragma once

#include "server/delivery/sequence_set.h"

namespace tidings {

// Some of a topic's messages, published or yet to be: those listed, and all from `tail` on. So a
// publish joins it at no cost. A backlog, a snapshot and what retention keeps are each one of
// these.
class MessageSet {
 public:
  MessageSet() = default;  // Holds nothing, and no publish joins it.
  explicit MessageSet(Sequence tail) : tail_(tail) {}

  Sequence tail() const { return tail_; }
  const SequenceSet& listed() const { return listed_; }  // All are before the tail.
  SequenceSet& listed() { return listed_; }

  bool Contains(Sequence sequence) const { return sequence >= tail_ || listed_.Contains(sequence); }
  std::uint64_t CountIn(SequenceRange range) const;

  // These are as SequenceSet's.
  Sequence First() const { return NextFrom(Sequence{}); }
  Sequence NextFrom(Sequence from) const;
  bool Covers(SequenceRange& range) const;
  SequenceSet Within(SequenceRange range) const;

  void Add(const MessageSet& other);
  void Remove(SequenceRange range);

  // Lists the members before `end`, then holds everything from `tail` on and nothing in between.
  void MoveTail(Sequence end, Sequence tail);

  void RestoreTail(Sequence tail);

 private:
  SequenceSet listed_;
  Sequence tail_ = kEndOfTime;
};

}  // namespace tidings
