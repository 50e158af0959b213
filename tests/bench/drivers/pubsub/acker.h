#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/drivers/load/options.h"
#include "tests/bench/drivers/load/pending_acks.h"
#include "tests/bench/drivers/pubsub/features.h"
#include "tests/bench/drivers/pubsub/rpc.h"

namespace tidings::bench::pubsub {

class Acker;

// Tells ackers when their partial batches are due, at a cost that does not depend on how many
// ackers there are, and knows when all their calls are answered.
class AckSchedule {
 public:
  // Sends the batches that are due or, when no more deliveries will come, all of them.
  void Advance(bool received_all);

  bool idle() const { return reminders_.empty() && unanswered_ == 0; }

 private:
  friend class Acker;

  struct Reminder {
    Instant due;
    Acker* acker;
  };

  std::deque<Reminder> reminders_;  // Earliest first, because all ackers wait equally long.
  std::uint64_t unanswered_ = 0;
};

// Gathers the ack ids of one stream into unary Acknowledge calls, as the official clients do.
//
// A full batch goes at once. A partial one waits for the ack delay, and for the earlier calls.
class Acker {
 public:
  Acker(const Options& options, const Features& features, std::string subscription_path,
        Channel& channel, AckSchedule& schedule);

  void Add(std::string_view ack_id);
  // With --shuffle-acks, lets go of the ids that are still held.
  void StopHolding();

 private:
  friend class AckSchedule;

  void Queue(std::string_view ack_id);
  void FlushIfDue();
  void Flush();
  void SendNext();
  void Acknowledge(const grpc::Slice& request);
  void OnAcknowledged();
  grpc::Slice ModackFor(const grpc::Slice& ack_request) const;

  const Features& features_;
  const std::string subscription_path_;
  Channel& channel_;
  AckSchedule& schedule_;
  std::uint64_t most_held_;
  std::vector<std::string> held_;
  std::minstd_rand random_;
  PendingAcks pending_;
  std::string request_;
  std::list<grpc::Slice> unsent_;
  std::uint64_t calls_in_flight_ = 0;
};

}  // namespace tidings::bench::pubsub
