#pragma once

#include "server/topic/members.h"
#include "server/topic/retention.h"

namespace tidings {

// Erases the batches that nothing retains: the start of the log, and any holes behind it, so that
// one stuck message does not keep all later ones on disk.
class Collector {
 public:
  Collector(TopicContext& context, const Members& members, const Retention& retention);

  // Call when something may have let go of messages.
  void Request();

  // Follows close behind the live tail: what is erased before RocksDB flushes it is written once.
  void OnPublished();

  // Keeps retained messages on disk for as long as the result lives, so that they can be read.
  std::shared_ptr<const MessageSet> Pin(const SequenceSet& messages);

  // All that is retained, pins aside.
  MessageSet RetainedMessages() const;

 private:
  // The state of one walk over the index.
  struct HolePass {
    SequenceSet dead;
    SequenceSet newly_dead;
  };

  std::vector<const MessageSet*> OtherHolders() const;
  std::vector<const MessageSet*> OtherHoldersAndPins();
  void RaiseFloor();
  void Collect();
  void EraseHolesFrom(Sequence from, std::unique_ptr<HolePass> pass);
  void EraseDead(const std::vector<Batch>& batches, const HolePass& pass);

  TopicContext& context_;
  const Members& members_;
  const Retention& retention_;
  const std::unique_ptr<Timer> timer_;
  std::uint64_t bytes_at_last_raise_ = 0;
  Sequence end_at_last_pass_{};
  SequenceSet examined_;  // Dead messages whose batches an earlier pass has looked at.
  bool walking_ = false;
  std::vector<std::weak_ptr<const MessageSet>> pins_;
};

}  // namespace tidings
