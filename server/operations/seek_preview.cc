#include "server/operations/log_walk.h"
#include "server/operations/on_topic.h"

namespace tidings {
namespace {

using Preview = v1::PreviewSeekResponse;

SequenceSet Difference(const MessageSet& from, const MessageSet& without, SequenceRange range) {
  SequenceSet difference = from.Within(range);
  difference.Remove(without.Within(range));
  return difference;
}

// Only a filter makes it read messages.
void Compare(Topic& topic, const Subscription& subscription, const MessageSet& after,
             const std::shared_ptr<Preview>& preview, Callback<absl::Status> done) {
  const TopicLog& log = topic.context().log;
  const SequenceRange durable{log.floor(), log.durable_end()};
  const MessageSet& before = subscription.holdings().backlog();
  const SequenceSet returning = Difference(after, before, durable);
  const SequenceSet leaving = Difference(before, after, durable);
  const std::optional<Filter>& filter = subscription.settings().filter;
  preview->set_leaving_messages(leaving.CountIn(durable));
  if (!filter) {
    preview->set_returning_messages(returning.CountIn(durable));
    return done(absl::OkStatus());
  }
  WalkLog(
      topic, returning, {.filters = {*filter}}, Detail::kPayload,
      [preview](const Window& window, Proceed proceed) {
        preview->set_returning_messages(preview->returning_messages() + CountMessages(window.runs));
        proceed(true);
      },
      std::move(done));
}

}  // namespace

void PreviewSeek(Broker& broker, const pubsub::SeekRequest& request, Respond<Preview> respond) {
  const absl::StatusOr<Broker::SeekPlan> plan = broker.PlanSeek(request);
  if (!plan.ok()) return respond(plan.status());
  auto compare = [target = plan->target](Topic& topic, Subscription& subscription,
                                         Respond<Preview> reply) {
    const auto preview = std::make_shared<Preview>();
    topic.replay().FindBacklogAt(subscription.id(), target,
                                 [&topic, &subscription, preview,
                                  done = RespondWhenDurable(topic, preview, std::move(reply))](
                                     const absl::StatusOr<MessageSet>& after) mutable {
                                   after.ok() ? Compare(topic, subscription, *after, preview,
                                                        std::move(done))
                                              : done(after.status());
                                 });
  };
  OnSubscription(broker, plan->subscription, std::move(respond), compare);
}

}  // namespace tidings
