#pragma once

#include "server/cluster/membership.h"
#include "server/cluster/owned_method.h"

namespace tidings::cluster {

// Has the other brokers catch up with the store. Thread-safe.
class Announcer {
 public:
  Announcer(const Runtime& runtime, Membership& membership, const OwnedMethod& catch_up,
            std::shared_ptr<Strand> strand)
      : runtime_(runtime),
        membership_(membership),
        catch_up_(catch_up),
        strand_(std::move(strand)) {}

  // Tells each once, so that it need not wait for its next renewal.
  void Nudge();

  // Calls `done` once no broker serves without all that is durable now. One that does not answer is
  // given a lease: by then it has renewed, and so caught up, or serves no more.
  void Spread(Task done);

  // Whether the member answers soon, or has gone.
  void Probe(const PeerPtr& member, Callback<bool> done);

 private:
  class Round;

  void Ask(const Peer& member, Callback<bool> done);

  const Runtime& runtime_;
  Membership& membership_;
  const OwnedMethod& catch_up_;
  const std::shared_ptr<Strand> strand_;
};

}  // namespace tidings::cluster
