#pragma once

#include "server/cluster/announcer.h"

namespace tidings::cluster {

// What this broker tells the others of itself, and what it takes from their cards. Use it only on
// its strand, once the broker has joined.
class OwnCard {
 public:
  OwnCard(Catalog& catalog, Membership& membership, Announcer& announcer)
      : catalog_(catalog), membership_(membership), announcer_(announcer) {}

  // Blocks. The broker is then STARTING.
  absl::Status Join(peer::Card card, std::function<void(View::News)> on_news);

  // Also takes off any forerunner at that address: it cannot be alive, as this broker has its port.
  void Serve(const std::string& client_address);
  void BeginLeaving();

  // Call it often. It passes on the health of this broker's exports.
  void Tick();

  void ReadOthers();

 private:
  void Publish();

  Catalog& catalog_;
  Membership& membership_;
  Announcer& announcer_;
  peer::Card card_;
  Catalog::ExportFaults told_faults_;
};

}  // namespace tidings::cluster
