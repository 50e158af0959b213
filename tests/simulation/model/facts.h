// The model's vocabulary. The model shares no code with the broker, and sees only what clients see.
//
// It hears of calls in the order of their answers, which for one topic is the order in which they
// took effect. Where a client could not know what happened, as after a crash, it keeps bounds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/time.h"
#include "tests/simulation/model/report.h"

namespace tidings::simulation {

// Ordered, so that std::min is "and" and std::max is "or".
enum class Maybe : std::uint8_t { kNo, kPerhaps, kYes };

// What is known if either may be so.
constexpr Maybe Either(Maybe a, Maybe b) { return a == b ? a : Maybe::kPerhaps; }
constexpr Maybe Unsure(Maybe a) { return std::min(a, Maybe::kPerhaps); }

// The simulation keeps every deadline and backoff within this.
inline constexpr Duration kLongestWait = std::chrono::seconds(60);
inline constexpr int kFewestAttempts = 5;
inline constexpr Duration kRetentionLag = std::chrono::seconds(1);

struct TopicConfig {
  Duration retention{};  // Zero for none.
  Duration dedup_window{};

  friend bool operator==(const TopicConfig&, const TopicConfig&) = default;
};

struct SubscriptionConfig {
  bool ordered = false;
  std::string color;  // If set, a filter takes only the messages of this color.
  bool exactly_once = false;
  bool retains_acked = false;
  int max_attempts = 0;  // Zero without a dead-letter policy.
  Duration ack_deadline{};
  Duration retention{};
  Duration min_backoff{};
  Duration max_backoff{};
  Duration idle_limit{};  // Zero for none.

  friend bool operator==(const SubscriptionConfig&, const SubscriptionConfig&) = default;
};

// A message's number is its place among all that were sent to its topic, stored or not.
struct Message {
  std::string key;
  std::string color;
  std::string dedup_id;
  std::int64_t bytes = 0;
  WallTime time;
  std::uint64_t id = 0;         // Zero until a client has seen it.
  Maybe stored = Maybe::kNo;    // Not before its publish is answered.
  Maybe retained = Maybe::kNo;  // By the topic's own retention.
};

// What all parts of the model share. Time stands still while the broker works.
struct Circumstances {
  Report& report;
  WallTime now;
  bool dead_letter_topic_works = false;
  int topic_updates_in_flight = 0;
};

// An ack id.
struct Ticket {
  std::size_t message = 0;
  std::uint64_t lease = 0;  // Rises with each response.

  friend auto operator<=>(const Ticket&, const Ticket&) = default;
};

enum class LeaseAction : std::uint8_t { kAck, kNack, kExtend, kGiveBack };
enum class Answer : std::uint8_t { kAccepted, kInvalid, kUnordered, kUnknown };

struct LeaseCall {
  LeaseAction action = LeaseAction::kAck;
  Duration extension{};
  std::vector<Ticket> tickets;  // Ascending.
};

struct Arrival {
  Ticket ticket;
  int failures = 0;
};

// A stream or a pull.
struct Receiver {
  std::int64_t max_messages = 0;
  std::int64_t max_bytes = 0;
  std::optional<Duration> ack_deadline;
  bool open = true;
  int responses_unread = 0;  // The broker need not send more while there are any.
};

}  // namespace tidings::simulation
