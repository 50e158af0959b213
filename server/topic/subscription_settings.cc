#include "server/topic/subscription_settings.h"

#include "core/status.h"
#include "server/resource/durations.h"
#include "server/resource/subscription_config.h"

namespace tidings {
namespace {

Duration DurationOf(const google::protobuf::Duration& value) {
  return std::chrono::ceil<Duration>(FromProto(value));
}

// What a transform or an export has failed it is likely to fail again. So where the configuration
// asks for no wait, these keep the message from coming back at once, over and over.
constexpr Backoff kTransformBackoff{std::chrono::milliseconds(100), std::chrono::minutes(1)};
constexpr Backoff kEndlessFailureBackoff{std::chrono::seconds(1), std::chrono::minutes(1)};

Backoff OrIfNoWait(Backoff configured, Backoff fallback) {
  return configured.maximum == Duration::zero() ? fallback : configured;
}

Backoff BackoffOf(const pubsub::Subscription& config) {
  if (IsExport(config) && !config.has_retry_policy() && !config.has_dead_letter_policy())
    return kEndlessFailureBackoff;
  return {DurationOf(config.retry_policy().minimum_backoff()),
          DurationOf(config.retry_policy().maximum_backoff())};
}

}  // namespace

SubscriptionSettings::SubscriptionSettings(const pubsub::Subscription& config)
    : name(config.name()),
      policy{.ordered = config.enable_message_ordering(),
             .filtered = !config.filter().empty(),
             .exactly_once = config.enable_exactly_once_delivery(),
             .retains_acked = config.retain_acked_messages() && !config.detached(),
             .backoff = BackoffOf(config),
             .max_attempts = config.dead_letter_policy().max_delivery_attempts(),
             .one_per_key = !config.push_config().push_endpoint().empty(),
             .acks_whole_runs = IsExport(config)},
      transform_backoff(OrIfNoWait(policy.backoff, kTransformBackoff)),
      stuck_letter_backoff(OrIfNoWait(policy.backoff, kEndlessFailureBackoff)),
      ack_deadline(std::chrono::seconds(config.ack_deadline_seconds())),
      retention(DurationOf(config.message_retention_duration())),
      dead_letter_topic(config.dead_letter_policy().dead_letter_topic()),
      detached(config.detached()),
      pull_refusal(CheckAttached(config)),
      sink_refusal(pull_refusal) {
  if (policy.filtered) filter = Filter::Parse(config.filter()).value();
  if (config.expiration_policy().has_ttl())
    idle_limit = DurationOf(config.expiration_policy().ttl());
  if (IsPull(config)) {
    sink_refusal.Update(FailedPrecondition("it is a pull subscription"));
  } else {
    pull_refusal.Update(FailedPrecondition(
        "This method is not supported for this subscription type. Clear its push or export "
        "configuration to pull from it."));
  }
}

absl::Status CheckAttached(const pubsub::Subscription& config) {
  if (!config.detached()) return absl::OkStatus();
  return FailedPrecondition("subscription {} is detached from its topic; create a new one",
                            Quoted(config.name()));
}

}  // namespace tidings
