#include "tests/simulation/configs.h"

#include <array>

#include "server/resource/durations.h"
#include "server/resource/labels.h"
#include "tests/simulation/stage.h"

namespace tidings::simulation {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kFilterStart = "attributes.color = \"";

using Variation = void (*)(SubscriptionConfig&, Random&);

constexpr auto kVariations = std::to_array<Variation>({
    [](SubscriptionConfig& config, Random& random) { config.exactly_once = random.OneIn(2); },
    [](SubscriptionConfig& config, Random& random) { config.retains_acked = random.OneIn(2); },
    [](SubscriptionConfig& config, Random& random) {
      config.max_attempts = random.OneOf({0, 0, kFewestAttempts, kFewestAttempts, 6});
    },
    [](SubscriptionConfig& config, Random& random) {
      config.ack_deadline = random.OneOf<Duration>({10s, 20s, kLongestWait});
    },
    [](SubscriptionConfig& config, Random& random) {
      config.retention = random.OneOf<Duration>({10min, 1h, 24h, 168h});
      config.idle_limit = config.retention <= 24h && random.OneIn(4) ? 24h : 0h;
    },
    [](SubscriptionConfig& config, Random& random) {
      config.max_backoff = random.OneOf<Duration>({0s, 0s, 0s, 3s, kLongestWait});
      config.min_backoff = std::min(config.max_backoff, random.OneOf<Duration>({0s, 1s, 10s}));
    },
});

Duration DurationFrom(const google::protobuf::Duration& duration) {
  return std::chrono::duration_cast<Duration>(FromProto(duration));
}

}  // namespace

TopicConfig RandomTopicConfig(Random& random) {
  return {random.OneOf<Duration>({0s, 0s, 0s, 10min, 30min, 240h}),
          random.OneOf<Duration>({0s, 30s, 10min, 10min})};
}

SubscriptionConfig RandomSubscriptionConfig(Random& random) {
  SubscriptionConfig config{.ordered = random.OneIn(2),
                            .color = random.OneOf({"", "", "", "red", "blue"})};
  for (const Variation vary : kVariations) vary(config, random);
  return config;
}

void Vary(SubscriptionConfig& config, Random& random) { random.Among(kVariations)(config, random); }

pubsub::UpdateTopicRequest UpdateTo(const std::string& name, const TopicConfig& config) {
  pubsub::UpdateTopicRequest request;
  pubsub::Topic& topic = *request.mutable_topic();
  topic.set_name(name);
  if (config.retention > 0s)
    *topic.mutable_message_retention_duration() = ToProto(config.retention);
  (*topic.mutable_labels())[kDedupWindowLabel] = fmt::format("{}s", config.dedup_window / 1s);
  for (const char* path : {"message_retention_duration", "labels"}) {
    request.mutable_update_mask()->add_paths(path);
  }
  return request;
}

pubsub::UpdateSubscriptionRequest UpdateTo(const std::string& name,
                                           const SubscriptionConfig& config) {
  pubsub::UpdateSubscriptionRequest request;
  pubsub::Subscription& subscription = *request.mutable_subscription();
  subscription.set_name(name);
  subscription.set_enable_message_ordering(config.ordered);
  if (!config.color.empty())
    subscription.set_filter(fmt::format("{}{}\"", kFilterStart, config.color));
  subscription.set_enable_exactly_once_delivery(config.exactly_once);
  subscription.set_retain_acked_messages(config.retains_acked);
  subscription.set_ack_deadline_seconds(static_cast<int>(config.ack_deadline / 1s));
  *subscription.mutable_message_retention_duration() = ToProto(config.retention);
  if (config.max_attempts > 0) {
    subscription.mutable_dead_letter_policy()->set_dead_letter_topic(kDeadLetterTopic);
    subscription.mutable_dead_letter_policy()->set_max_delivery_attempts(config.max_attempts);
  }
  if (config.max_backoff > 0s) {
    *subscription.mutable_retry_policy()->mutable_minimum_backoff() = ToProto(config.min_backoff);
    *subscription.mutable_retry_policy()->mutable_maximum_backoff() = ToProto(config.max_backoff);
  }
  if (config.idle_limit > 0s) {
    *subscription.mutable_expiration_policy()->mutable_ttl() = ToProto(config.idle_limit);
  }
  for (const char* path :
       {"enable_exactly_once_delivery", "retain_acked_messages", "ack_deadline_seconds",
        "message_retention_duration", "dead_letter_policy", "retry_policy", "expiration_policy"}) {
    request.mutable_update_mask()->add_paths(path);
  }
  return request;
}

TopicConfig ConfigOf(const pubsub::Topic& topic) {
  return {DurationFrom(topic.message_retention_duration()), DedupWindowOf(topic)};
}

SubscriptionConfig ConfigOf(const pubsub::Subscription& subscription) {
  const std::string& filter = subscription.filter();
  return {.ordered = subscription.enable_message_ordering(),
          .color = filter.empty() ? ""
                                  : filter.substr(kFilterStart.size(),
                                                  filter.size() - kFilterStart.size() - 1),
          .exactly_once = subscription.enable_exactly_once_delivery(),
          .retains_acked = subscription.retain_acked_messages(),
          .max_attempts = subscription.dead_letter_policy().max_delivery_attempts(),
          .ack_deadline = std::chrono::seconds(subscription.ack_deadline_seconds()),
          .retention = DurationFrom(subscription.message_retention_duration()),
          .min_backoff = DurationFrom(subscription.retry_policy().minimum_backoff()),
          .max_backoff = DurationFrom(subscription.retry_policy().maximum_backoff()),
          .idle_limit = DurationFrom(subscription.expiration_policy().ttl())};
}

std::string Describe(const TopicConfig& config) {
  return fmt::format("retention {}s, de-duplication {}s", config.retention / 1s,
                     config.dedup_window / 1s);
}

std::string Describe(const SubscriptionConfig& config) {
  return fmt::format(
      "{}{}{}filter '{}', attempts {}, deadline {}s, retention {}s, backoff {}-{}s, ttl {}s",
      config.ordered ? "ordered, " : "", config.exactly_once ? "exactly-once, " : "",
      config.retains_acked ? "retains acked, " : "", config.color, config.max_attempts,
      config.ack_deadline / 1s, config.retention / 1s, config.min_backoff / 1s,
      config.max_backoff / 1s, config.idle_limit / 1s);
}

}  // namespace tidings::simulation
