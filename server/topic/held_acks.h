#pragma once

#include <map>
#include <optional>

#include "server/topic/consumer.h"

namespace tidings {

// Exactly-once acks that came before the ack of an earlier message of their key.
//
// Some clients make a call for each ack, so one can overtake another by a moment. Refused, it would
// be retried only seconds later, and its key would stall. So it waits a little for its turn.
class HeldAcks {
 public:
  struct Held {
    LeaseChange ack;
    LeaseChangeReply reply;
    Instant deadline;
  };

  explicit HeldAcks(const Ledger& ledger) : ledger_(ledger) {}

  // Only an ack of a single run waits, so that none holds up the acks of another key.
  bool ShouldHold(const LeaseChange& change) const;
  void Hold(LeaseChange ack, LeaseChangeReply reply, Instant now);

  // Takes the oldest message's ack of those whose turn has come, or whose time is up.
  std::optional<Held> TakeReady(Instant now);

  Instant next_deadline() const;

 private:
  const Ledger& ledger_;
  std::multimap<Sequence, Held> held_;
};

}  // namespace tidings
