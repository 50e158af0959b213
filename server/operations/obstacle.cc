#include "server/operations/obstacle.h"

#include "server/resource/names.h"
#include "server/resource/subscription_config.h"

namespace tidings {
namespace {
namespace obstacle {

using v1::Obstacle;
using Finding = std::optional<Obstacle>;

template <typename... Args>
Obstacle Because(Obstacle::Reason reason, fmt::format_string<Args...> format, Args&&... args) {
  Obstacle obstacle;
  obstacle.set_reason(reason);
  obstacle.set_explanation(fmt::format(format, std::forward<Args>(args)...));
  return obstacle;
}

// Where the backlog's oldest message stands. If that has changed since it was measured, the backlog
// is moving, and nothing is held against the next.
struct Oldest {
  explicit Oldest(const Symptoms& symptoms) {
    const Ledger& ledger = symptoms.subscription.ledger();
    const Sequence sequence = symptoms.size.oldest;
    if (sequence != ledger.holdings.backlog().First()) return;
    SequenceRange range{sequence, sequence + 1};
    failures = ledger.FirstStretchIn(range).failures;
    const Lease* lease = ledger.leases.runs().At(range);
    is_held = lease != nullptr && symptoms.activity.pace.IsSlow(lease->id, symptoms.now.instant);
    awaits_retry = ledger.parked.Covers(range) && ledger.policy.backoff.After(failures).count() > 0;
    const KeyHash key = ledger.keys.FirstHeadIn(range);
    blocks_key = key != KeyHash::kNone && ledger.keys.Find(key)->messages.end() > range.end;
  }

  int failures = 0;
  bool is_held = false;  // Leased for longer than is healthy.
  bool awaits_retry = false;
  bool blocks_key = false;
};

Finding OfState(const Symptoms& symptoms) {
  if (symptoms.shown.detached()) {
    return Because(Obstacle::DETACHED,
                   "The subscription is detached from its topic, and gets no messages. Delete it, "
                   "and create a new one.");
  }
  if (!symptoms.topic_stop.ok()) {
    return Because(Obstacle::TOPIC_STOPPED, "No message enters or leaves the topic: {}.",
                   MessageOf(symptoms.topic_stop));
  }
  if (symptoms.statistics.paused())
    return Because(Obstacle::PAUSED, "The subscription is paused. Resume it to deliver again.");
  if (symptoms.shown.topic() == kDeletedTopic && symptoms.size.parts.empty()) {
    return Because(Obstacle::TOPIC_DELETED,
                   "The topic is deleted, so no more messages will come, even from a new topic of "
                   "its name. Delete the subscription, and create a new one.");
  }
  return std::nullopt;
}

std::string_view AdviceOnDeadLetterTopic(absl::StatusCode refusal) {
  switch (refusal) {
    case absl::StatusCode::kOk:
      return "would not keep them. Give it a subscription that matches them, or retention";
    case absl::StatusCode::kNotFound:
      return "does not exist. Create it, with a subscription, or name another";
    case absl::StatusCode::kInvalidArgument:
      return "refuses them by its schema or a transform. Name a topic that has neither";
    case absl::StatusCode::kResourceExhausted:
      return "has no room for them. Free some of the broker's storage";
    case absl::StatusCode::kFailedPrecondition:
      return "is stopped. Check its encryption key and its storage policy";
    default:
      return "cannot store them now. The broker's log says why";
  }
}

Finding OfDeadLetters(const Symptoms& symptoms) {
  if (symptoms.statistics.held_dead_letters() == 0) return std::nullopt;
  return Because(
      Obstacle::DEAD_LETTERS_HELD,
      "Messages that have used up their attempts stay here, because the dead-letter topic {} {}.",
      Quoted(symptoms.subscription.settings().dead_letter_topic),
      AdviceOnDeadLetterTopic(symptoms.subscription.ledger().outcomes.dead_letter_refusal));
}

bool HasBrokenDestination(const pubsub::Subscription& shown) {
  if (shown.has_bigquery_config())
    return shown.bigquery_config().state() != pubsub::BigQueryConfig::ACTIVE;
  return shown.cloud_storage_config().state() != pubsub::CloudStorageConfig::ACTIVE;
}

// The last error is remembered for good, so it counts only while something shows that it holds.
Finding OfLastError(const Symptoms& symptoms, const Oldest& oldest) {
  const auto& error = symptoms.activity.last_sink_error;
  if (!error) return std::nullopt;
  const bool fits_oldest = oldest.failures > 0 && error->time >= symptoms.size.oldest_publish_time;
  if (error->is_of_transform) {
    if (!fits_oldest) return std::nullopt;
    return Because(Obstacle::TRANSFORM_FAILING, "A transform fails: {}. Mend or disable it{}.",
                   error->message,
                   symptoms.shown.has_dead_letter_policy()
                       ? ""
                       : ", or set a dead-letter topic for the messages that it cannot take");
  }
  if (IsPull(symptoms.shown)) return std::nullopt;
  const AckPace& pace = symptoms.activity.pace;
  if (IsExport(symptoms.shown)) {
    // Under --dev, one with no destination shows as active.
    const bool has_no_sink =
        pace.last_lease() == kLongAgo && symptoms.subscription.ledger().flow.waiting_count() == 0;
    if (!fits_oldest && !has_no_sink && !HasBrokenDestination(symptoms.shown)) return std::nullopt;
    return Because(Obstacle::EXPORT_FAILING,
                   "The export fails: {}. Its messages wait: mend the destination, or set a "
                   "dead-letter topic for those that it refuses.",
                   error->message);
  }
  if (!fits_oldest && symptoms.now.ToInstant(error->time) < pace.last_ack()) return std::nullopt;
  return Because(
      Obstacle::PUSH_FAILING,
      "Pushes to the endpoint fail: {}. They are tried again, up to a minute apart, until "
      "it answers 200, 201, 202 or 204. Update the subscription to try at once.",
      error->message);
}

Finding OfSubscribers(const Symptoms& symptoms) {
  const v1::Statistics& statistics = symptoms.statistics;
  const Activity& activity = symptoms.activity;
  const auto is_past = [&](Instant last) { return symptoms.now.instant >= last + AckPace::kSlow; };
  if (symptoms.subscription.ledger().flow.waiting_count() > 0) return std::nullopt;
  if (statistics.connected_streams() == 0) {
    if (statistics.outstanding_messages() > 0 || !is_past(activity.last_pull)) return std::nullopt;
    return Because(Obstacle::NO_SUBSCRIBER,
                   "Messages are waiting, and no subscriber is connected or pulling. Start one, or "
                   "check that it names this subscription and may consume from it.");
  }
  if (statistics.backlog_messages() <= statistics.outstanding_messages() ||
      !is_past(activity.pace.last_ack()) || !is_past(activity.pace.last_lease())) {
    return std::nullopt;
  }
  return Because(Obstacle::FLOW_CONTROL_FULL,
                 "The subscribers take no more messages: they hold {}, and have acked none for "
                 "over {} seconds. Look for handlers that hang or never ack; if the work "
                 "is just slow, raise their flow-control limits or add subscribers.",
                 statistics.outstanding_messages(), AckPace::kSlow.count());
}

Finding OfOldest(const Symptoms& symptoms, const Oldest& oldest) {
  const Ledger& ledger = symptoms.subscription.ledger();
  const MessageId id = symptoms.size.oldest_id;
  const bool was_nacked = ledger.outcomes.nacked.last > ledger.outcomes.expired.last;
  const std::string history =
      oldest.is_held && oldest.failures < 2
          ? fmt::format("has been leased for over {} seconds without an ack",
                        AckPace::kSlow.count())
          : fmt::format("has failed {} {}", oldest.failures,
                        oldest.failures == 1 ? "delivery" : "deliveries");
  const std::string_view way_out =
      ledger.policy.counts_attempts()
          ? "It goes to the dead-letter topic when its attempts are used up."
          : "If it can never succeed, acknowledge it by its id, or set a dead-letter topic.";
  if (oldest.blocks_key && (oldest.is_held || oldest.failures > 0)) {
    return Because(Obstacle::KEY_BLOCKED,
                   "Message {} {}, and the later messages of its ordering key wait for it. Peek at "
                   "it, and mend the subscriber. {}",
                   id, history, way_out);
  }
  if (oldest.awaits_retry && oldest.failures > 0) {
    return Because(
        Obstacle::RETRY_BACKOFF,
        "Message {} {}, and waits {:g} seconds for the next. Mend the subscriber, or shorten the "
        "retry policy. {}",
        id, history,
        std::chrono::duration<double>(ledger.policy.backoff.After(oldest.failures)).count(),
        way_out);
  }
  if (oldest.failures < 2) {
    if (!oldest.is_held) return std::nullopt;
    return Because(Obstacle::MESSAGE_HELD,
                   "Message {} {}. Unless its work takes that long, look for a handler that hangs "
                   "or never acks.",
                   id, history);
  }
  if (was_nacked) {
    return Because(Obstacle::REPEATED_NACKS,
                   "Subscribers keep nacking: message {} {}. Their logs should say why. {}", id,
                   history, way_out);
  }
  return Because(Obstacle::DEADLINES_EXPIRING,
                 "Ack deadlines keep running out: message {} {}. Ack sooner, take fewer messages "
                 "at once, or raise the ack deadline. {}",
                 id, history, way_out);
}

}  // namespace obstacle
}  // namespace

std::optional<v1::Obstacle> FindObstacle(const Symptoms& symptoms) {
  if (auto found = obstacle::OfState(symptoms)) return found;
  if (symptoms.size.parts.empty()) return std::nullopt;
  if (auto found = obstacle::OfDeadLetters(symptoms)) return found;
  const obstacle::Oldest oldest(symptoms);
  if (auto found = obstacle::OfLastError(symptoms, oldest)) return found;
  // The broker's own sinks hold messages for as long as they need, and say when they fail.
  if (!IsPull(symptoms.shown)) return std::nullopt;
  if (auto found = obstacle::OfSubscribers(symptoms)) return found;
  auto found = obstacle::OfOldest(symptoms, oldest);
  if (found) found->set_message_id(std::to_string(symptoms.size.oldest_id));
  return found;
}

}  // namespace tidings
