// What the actors of one seed share: the broker, the model of it, and the resources they know.
#pragma once

#include <deque>
#include <map>

#include "tests/simulation/model/topic_model.h"
#include "tests/simulation/world/traffic.h"
#include "tests/simulation/world/world.h"

namespace tidings::simulation {

inline constexpr const char* kDeadLetterTopic = "projects/sim/topics/dead-letters";
inline constexpr const char* kColorAttribute = "color";

// One life of a topic's name.
struct KnownTopic {
  KnownTopic(std::size_t its_number, RecordPtr its_record, Circumstances& circumstances,
             TopicConfig config)
      : number(its_number), record(std::move(its_record)), model(circumstances, config) {}

  std::size_t number;
  RecordPtr record;
  TopicModel model;
  bool deleted = false;
};

struct HeldId {
  Ticket ticket;
  AckRun ack_id;
  int response;  // For the trace, where #3@7/2 is attempt 2 of message 3, in response 7.
  int attempt;
};

// One life of a subscription's name.
struct KnownSubscription {
  RecordPtr record;
  KnownTopic& topic;
  SubscriptionModel& model;
  std::vector<HeldId> unsettled;
  std::vector<HeldId> settled;  // Acked or nacked, and kept to be sent again.
};

struct Stage {
  Stage(std::uint64_t seed, Report& report);

  Broker& broker() { return world.broker(); }

  // Returns a callback for a call's result, which passes it on to `handle` if the call succeeded or
  // may have. With `patience`, the broker may hold the call that long, or drop it with its
  // resource.
  auto Expect(std::string call, auto handle, Duration patience = {}) {
    report.Note("{}", call);
    const auto pending = answers_due.emplace(circumstances.now + patience, std::move(call));
    return [=, this, handle = std::move(handle)](const auto& result) mutable {
      const std::string answered = std::move(answers_due.extract(pending).mapped());
      if (MayHaveHappened(answered, result.status(), patience > Duration::zero())) handle(result);
    };
  }

  // Notes an outcome, and checks that any error has a cause. Returns false for a plain refusal.
  bool MayHaveHappened(const std::string& call, const absl::Status& status,
                       bool may_be_dropped = false);

  // Runs the broker until it has nothing to do.
  void Settle();

  // Mostly one that takes calls. Null if there is none at all.
  KnownTopic* AnyTopic();
  KnownSubscription* AnySubscription();

  Report& report;
  Random random;
  World world;
  Circumstances circumstances{report, world.runtime().now().wall};
  std::deque<KnownTopic> topics;
  std::deque<KnownSubscription> subscriptions;
  std::multimap<WallTime, std::string> answers_due;
  bool faulty = false;  // This round has had a crash, or may have had a failed commit.
};

// A message's data starts with its topic's number and its own.
struct Origin {
  std::size_t topic = 0;
  std::size_t message = 0;
};

Origin OriginOf(const pubsub::PubsubMessage& message);
Message FactsOf(const pubsub::PubsubMessage& message);
std::string AttributeOf(const pubsub::PubsubMessage& message, std::string_view key);

// Publishes a few messages to some topic.
void PublishSome(Stage& stage);

}  // namespace tidings::simulation
