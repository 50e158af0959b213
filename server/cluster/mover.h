#pragma once

#include "server/cluster/residents.h"

namespace tidings::cluster {

// Carries out this broker's part of the plans. Every broker may give away what has no owner, as the
// roster makes only the first of such moves. Use it only on its strand.
class Mover {
 public:
  // `announce` tells the other brokers to catch up.
  Mover(Membership& membership, Residents& residents, std::shared_ptr<Strand> strand,
        std::function<void()> announce)
      : membership_(membership),
        residents_(residents),
        strand_(std::move(strand)),
        announce_(std::move(announce)) {}

  // A move costs redeliveries, so topics are levelled only when the brokers have changed.
  void NoteNewTakers() { is_level_ = false; }

  void StopLevelling() { levels_ = false; }

  // Call it after each change, and often.
  void Advance();

 private:
  void Adopt();
  void Level();

  Membership& membership_;
  Residents& residents_;
  const std::shared_ptr<Strand> strand_;
  const std::function<void()> announce_;
  bool levels_ = true;
  bool is_level_ = true;
  bool adopting_ = false;
  bool levelling_ = false;
};

}  // namespace tidings::cluster
