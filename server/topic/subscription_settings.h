#pragma once

#include <optional>
#include <string>

#include "server/delivery/policy.h"
#include "server/filter/filter.h"

namespace google::pubsub::v1 {
class Subscription;
}

namespace tidings {

// A checked subscription's configuration, as its topic uses it.
struct SubscriptionSettings {
  explicit SubscriptionSettings(const google::pubsub::v1::Subscription& config);

  std::string name;
  DeliveryPolicy policy;
  // In place of the policy's, for a message that a transform has failed, and for one that an export
  // or a transform has failed and the dead-letter topic does not take.
  Backoff transform_backoff;
  Backoff stuck_letter_backoff;
  std::optional<Filter> filter;
  Duration ack_deadline;
  Duration retention;
  std::optional<Duration> idle_limit;
  std::string dead_letter_topic;
  bool detached;
  absl::Status pull_refusal;  // Why it cannot be pulled from, or OK.
  absl::Status sink_refusal;  // Why no sink may take its messages, or OK.
};

// FAILED_PRECONDITION for a detached subscription.
absl::Status CheckAttached(const google::pubsub::v1::Subscription& config);

}  // namespace tidings
