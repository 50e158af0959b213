#pragma once

#include "tests/simulation/stage.h"

namespace tidings::simulation {

// Keeps the dead-letter topic, and reads all that arrives there.
class DeadLetterOffice {
 public:
  explicit DeadLetterOffice(Stage& stage);

  // Whether the topic exists and has a subscription.
  bool is_open() const { return has_topic_ && has_reader_; }

  // Takes the next step of: delete the topic, create it, subscribe to it. Requires no faults.
  void Cycle();

  // Opens the streams that a fault has ended.
  void Listen();

  // Tells the model what has arrived. That waits for the end of a round, since a dead letter can
  // overtake the answer to the nack that caused it.
  void ReportArrivals();

  void DeleteEverything();

 private:
  struct Reader {
    RecordPtr record;
    std::optional<Session> session;
  };

  void DeleteTopic();
  void OnDelivery(const Reader& reader, const Delivery& delivery);

  Stage& stage_;
  std::deque<Reader> readers_;  // Those of deleted topics may still have a backlog.
  std::vector<pubsub::PubsubMessage> arrivals_;
  bool has_topic_ = false;
  bool has_reader_ = false;
};

}  // namespace tidings::simulation
