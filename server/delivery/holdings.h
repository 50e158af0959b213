#pragma once

#include <optional>
#include <span>

#include "server/delivery/message_set.h"
#include "server/delivery/policy.h"

namespace tidings {

// Which messages a subscription holds on to: its backlog, and what it could seek back to.
class Holdings {
 public:
  // Starts empty, and takes what is published from `next` on.
  Holdings(const DeliveryPolicy& policy, Sequence next);

  // The unacked messages. With a filter, no publish joins it but through AddMatches().
  const MessageSet& backlog() const { return backlog_; }

  // With `retain_acked_messages`, the messages kept whether acked or not.
  const MessageSet& replayable() const { return replayable_; }

  // The part of the backlog that a seek brought back and the filter has yet to see.
  SequenceRange unfiltered() const { return unfiltered_; }

  // The backlog as a snapshot has it: with all that is published from `next` on.
  MessageSet BacklogAndFuture(Sequence next) const;

  void AddMatches(SequenceRange range) { backlog_.listed().Add(range); }
  void MarkFilteredUntil(Sequence end) { unfiltered_.begin = std::min(end, unfiltered_.end); }
  void Remove(SequenceRange range) { backlog_.Remove(range); }
  void ExpireReplayableBefore(Sequence end) { replayable_.Remove({replayable_.First(), end}); }
  void SetRetainsAcked(bool retains, Sequence next);
  void ReplaceBacklog(const MessageSet& backlog, Sequence next);

  // Holds nothing, now or later.
  void Clear();

 private:
  friend class StateCodec;

  bool retains_acked() const { return replayable_.tail() != kEndOfTime; }

  bool filtered_;
  MessageSet backlog_;
  MessageSet replayable_;
  SequenceRange unfiltered_;
};

// The one rule for what is retained: all that a backlog, `retain_acked_messages` or one of `others`
// holds. The collector passes every subscription, every snapshot and the topic's retention; a seek
// passes only its subscription and the topic's retention.
MessageSet Retained(std::span<const Holdings* const> subscriptions,
                    std::span<const MessageSet* const> others);

// The first of Retained(), without the cost of the rest.
Sequence FirstRetained(std::span<const Holdings* const> subscriptions,
                       std::span<const MessageSet* const> others);

}  // namespace tidings
