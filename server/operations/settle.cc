#include "server/operations/log_walk.h"
#include "server/operations/on_topic.h"
#include "server/topic/dead_letter_format.h"

namespace tidings {
namespace {

using Settled = std::shared_ptr<v1::SettleResponse>;

void AddTo(const Settled& settled, std::int64_t count) {
  settled->set_messages(settled->messages() + count);
}

void AcknowledgeChosen(Topic& topic, Subscription& subscription, Chooser chooser, bool is_dry_run,
                       Respond<v1::SettleResponse> respond) {
  const Settled settled = std::make_shared<v1::SettleResponse>();
  Callback<absl::Status> done = RespondWhenDurable(topic, settled, std::move(respond));
  if (chooser.takes_all() && subscription.holdings().unfiltered().empty()) {
    const MessageSet& backlog = subscription.holdings().backlog();
    const SequenceRange all{backlog.First(), topic.context().log.durable_end()};
    AddTo(settled, is_dry_run ? backlog.CountIn(all) : subscription.Drop(all));
    return done(absl::OkStatus());
  }
  WalkBacklog(
      topic, subscription, Sequence{}, std::move(chooser), Detail::kIndex,
      [&subscription, settled, is_dry_run](const Window& window, Proceed proceed) {
        for (const SelectedRun& run : window.runs)
          AddTo(settled, is_dry_run ? run.range.size() : subscription.Drop(run.range));
        proceed(true);
      },
      std::move(done));
}

// Drops the messages whose copies are stored. Returns whether that is all of them.
bool DropMoved(Subscription& subscription, std::span<const SelectedRun> runs,
               std::span<const MessageId> ids, const Settled& settled) {
  auto id = ids.begin();
  for (const SelectedRun& run : runs) {
    for (Sequence sequence = run.range.begin; sequence < run.range.end; ++sequence) {
      if (*id++ == kNotStored) continue;
      subscription.DropAsDeadLettered({sequence, sequence + 1});
      AddTo(settled, 1);
    }
  }
  return std::ranges::count(ids, kNotStored) == 0;
}

void MoveToDeadLetters(Topic& topic, const Subscription& subscription,
                       std::vector<SelectedRun> runs, const Settled& settled, Proceed proceed) {
  TopicContext& context = topic.context();
  const std::string& target = subscription.settings().dead_letter_topic;
  Publication publication = AsDeadLetters(runs, subscription.id(), subscription.settings().name);
  publication.inherited_key = context.custody.KeyForCopies();
  auto conclude =
      [&topic, id = subscription.id(), target, runs = std::move(runs), settled,
       proceed = std::move(proceed)](const absl::StatusOr<std::vector<MessageId>>& ids) mutable {
        if (!ids.ok()) {
          return proceed(absl::Status(
              ids.status().code(),
              fmt::format("stopped after {} messages: {} refused those from id {} on: {}",
                          settled->messages(), Quoted(target),
                          runs.front().batch.index->MessageIdOf(runs.front().range.begin),
                          MessageOf(ids.status()))));
        }
        const absl::StatusOr<Subscription*> found = topic.members().FindAttached(id);
        if (!found.ok()) return proceed(found.status());
        if (DropMoved(**found, runs, *ids, settled)) return proceed(true);
        proceed(FailedPrecondition(
            "stopped after {} messages: nothing would keep the next in {}; give that topic a "
            "subscription that matches it, or a retention",
            settled->messages(), Quoted(target)));
      };
  context.services.publish(target, std::move(publication),
                           OnStrand(context.strand, context.lifetime.Guard(std::move(conclude))));
}

void DeadLetterChosen(Topic& topic, Subscription& subscription, Chooser chooser, bool is_dry_run,
                      Respond<v1::SettleResponse> respond) {
  if (!subscription.settings().policy.counts_attempts()) {
    return respond(
        FailedPrecondition("subscription {} has no dead-letter topic; update it to have one, with "
                           "a subscription on that topic",
                           Quoted(subscription.settings().name)));
  }
  if (is_dry_run)
    return AcknowledgeChosen(topic, subscription, std::move(chooser), true, std::move(respond));
  const Settled settled = std::make_shared<v1::SettleResponse>();
  WalkBacklog(
      topic, subscription, Sequence{}, std::move(chooser), Detail::kPayload,
      [&topic, &subscription, settled](Window window, Proceed proceed) {
        if (window.runs.empty()) return proceed(true);
        MoveToDeadLetters(topic, subscription, std::move(window.runs), settled, std::move(proceed));
      },
      RespondWhenDurable(topic, settled, std::move(respond)));
}

void SettleBy(decltype(AcknowledgeChosen)* settle, Broker& broker, const v1::SettleRequest& request,
              Respond<v1::SettleResponse> respond) {
  absl::StatusOr<Chooser> chooser = Chooser::From(request.choice());
  if (!chooser.ok()) return respond(chooser.status());
  OnSubscription(broker, broker.FindSubscription(request.subscription()), std::move(respond),
                 [settle, chooser = *std::move(chooser), is_dry_run = request.dry_run()](
                     Topic& topic, Subscription& subscription, Respond<v1::SettleResponse> reply) {
                   settle(topic, subscription, chooser, is_dry_run, std::move(reply));
                 });
}

}  // namespace

void AcknowledgeMessages(Broker& broker, const v1::SettleRequest& request,
                         Respond<v1::SettleResponse> respond) {
  SettleBy(AcknowledgeChosen, broker, request, std::move(respond));
}

void DeadLetterMessages(Broker& broker, const v1::SettleRequest& request,
                        Respond<v1::SettleResponse> respond) {
  SettleBy(DeadLetterChosen, broker, request, std::move(respond));
}

}  // namespace tidings
