#include "server/topic/subscription.h"

#include <spdlog/spdlog.h>

#include "server/resource/limits.h"
#include "server/topic/member_keys.h"
#include "server/topic/refilter.h"

namespace tidings {
namespace {

// A stream's responses are small enough to stay in the processor's cache, and one is assembled
// while another is sent.
constexpr std::int64_t kStreamResponseBytes = 512 << 10;
constexpr int kStreamCredits = 2;

// While unread responses fill half of their budget, new ones are small, so that many more fit.
constexpr std::int64_t kCrowdedResponseBytes = 16 << 10;

constexpr std::chrono::minutes kProofOfAnAck{1};

// Whether a grant tells of state that must survive a crash: a lease, or a count of attempts.
bool ShowsDurableState(const Delivery& delivery) {
  if (delivery.policy.exactly_once) return true;
  return delivery.policy.counts_attempts() &&
         std::ranges::any_of(delivery.grant.runs,
                             [](const SelectedRun& run) { return run.failures > 0; });
}

// The refusals ensure that a subscription's consumers are all sinks, or none is.
const absl::Status& RefusalOf(const Consumer& consumer, const SubscriptionSettings& settings) {
  return consumer.kind == Consumer::Kind::kSink ? settings.sink_refusal : settings.pull_refusal;
}

std::vector<Refusal> Apply(const LeaseChange& change, const SubscriptionSettings& settings,
                           Ledger& ledger, Instant now) {
  if (change.cause && change.cause->stage == FailureCause::Stage::kTransform)
    return Nack(ledger, change.runs, settings.transform_backoff, now);
  if (change.gives_back) return GiveBack(ledger, change.runs, now);
  if (change.deadline) return ModifyDeadline(ledger, change.runs, *change.deadline, now);
  return Acknowledge(ledger, change.runs, now);
}

// While the store fails there is none, and the ledger counts on from its last.
LeaseId FreshLease(const TopicContext& context) {
  return LeaseId{context.services.ids.Take(1).value_or(0)};
}

}  // namespace

Subscription::Subscription(TopicContext& context, SubscriptionId id, SubscriptionSettings settings)
    : Part(context.journal),
      context_(context),
      id_(id),
      settings_(std::move(settings)),
      ledger_(settings_.policy, context.log.next()),
      reader_(context, ledger_.holdings.backlog(),
              [this](const absl::Status& status) { OnFetched(status); }),
      mover_(context, id, settings_, ledger_, reader_, [this] { OnLedgerChange(); }),
      idle_watch_(
          context, static_cast<std::uint64_t>(id),
          [this] {
            return ledger_.paused || context_.custody.stopped() ||
                   (!consumers_.empty() && settings_.pull_refusal.ok());
          },
          [this] {
            context_.services.delete_expired(settings_.name, static_cast<std::uint64_t>(id_));
          }),
      timer_(context.strand->MakeTimer([this] { Advance(); })) {
  idle_watch_.SetLimit(settings_.idle_limit);
}

absl::Status Subscription::Restore(std::span<const SavedChunk> chunks) {
  TIDINGS_RETURN_IF_ERROR(idle_watch_.Restore(chunks));
  Wake();
  TIDINGS_RETURN_IF_ERROR(codec_.Restore(chunks, context_.now()));
  ledger_.first_lease_since_load = FreshLease(context_);
  ledger_.last_lease = std::max(ledger_.last_lease, ledger_.first_lease_since_load);
  ledger_.end_at_load = context_.log.next();
  return absl::OkStatus();
}

void Subscription::Update(SubscriptionSettings settings) {
  ExpireLeases(ledger_, context_.now().instant);  // What is overdue failed under the old policy.
  settings_ = std::move(settings);
  ledger_.SetPolicy(settings_.policy, context_.log.next(), FreshLease(context_));
  if (settings_.detached) ledger_.Detach();
  if (!consumers_.empty()) {
    const absl::Status& refusal = RefusalOf(consumers_.begin()->second, settings_);
    if (!refusal.ok()) EndAllConsumers(refusal);
  }
  idle_watch_.Touch();
  idle_watch_.SetLimit(settings_.idle_limit);
  PauseUntilDurable();
}

void Subscription::SetPaused(bool paused) {
  ledger_.paused = paused;
  idle_watch_.Touch();
  PauseUntilDurable();
}

void Subscription::OnCustodyChange() {
  idle_watch_.Touch();
  if (!context_.custody.stopped()) return Wake();
  ledger_.last_excused_lease = ledger_.last_lease;  // Their holders are about to be cut off.
  EndAllConsumers(context_.custody.stop());
}

int Subscription::CountStreams() const {
  return static_cast<int>(std::ranges::count(consumers_, Consumer::Kind::kStream,
                                             [](const auto& entry) { return entry.second.kind; }));
}

void Subscription::AddConsumer(ConsumerId id, Consumer consumer) {
  if (const absl::Status& refusal = RefusalOf(consumer, settings_); !refusal.ok()) {
    return context_.journal.ReplyAfterCommit(std::move(consumer.ended), refusal);
  }
  if (const absl::Status& stop = context_.custody.stop(); !stop.ok()) {
    if (consumer.kind == Consumer::Kind::kSink)
      activity_.last_sink_error = {std::string(MessageOf(stop)), context_.now().wall};
    return context_.journal.ReplyAfterCommit(std::move(consumer.ended), stop);
  }
  ledger_.flow.Add(id, consumer.limit,
                   consumer.kind == Consumer::Kind::kStream ? kStreamCredits : 1);
  if (consumer.kind == Consumer::Kind::kImpatientPull) impatient_.push_back(id);
  consumers_.emplace(id, std::move(consumer));
  TouchIfPull();
  Wake();
}

void Subscription::Credit(ConsumerId id) {
  const std::size_t waiting = ledger_.flow.waiting_count();
  ledger_.flow.Credit(id);
  if (ledger_.flow.waiting_count() > waiting) Wake();
}

void Subscription::SetAckDeadline(ConsumerId id, Duration deadline) {
  if (const auto found = consumers_.find(id); found != consumers_.end())
    found->second.ack_deadline = deadline;
}

void Subscription::EndConsumer(ConsumerId id, const absl::Status& status) {
  if (auto removed = RemoveConsumer(id)) removed.mapped().ended(status);
}

void Subscription::EndAllConsumers(const absl::Status& status) {
  while (!consumers_.empty()) {
    context_.journal.ReplyAfterCommit(
        std::move(RemoveConsumer(consumers_.begin()->first).mapped().ended), status);
  }
}

void Subscription::ChangeLeases(const LeaseChange& change, LeaseChangeReply reply) {
  if (std::ranges::any_of(change.runs,
                          [&](const AckRun& run) { return run.range.end > reader_.end(); })) {
    return reply(
        InvalidArgument("an ack id names a message that does not exist; send ids as they came"));
  }
  if (!held_acks_.ShouldHold(change)) return ChangeLeasesNow(change, std::move(reply));
  held_acks_.Hold(change, std::move(reply), context_.now().instant);
  Wake();
}

void Subscription::ChangeLeasesNow(const LeaseChange& change, LeaseChangeReply reply) {
  change.deadline ? TouchIfPull() : idle_watch_.Touch();
  const Instant now = context_.now().instant;
  if (!change.deadline) {
    proven_until_ = now + kProofOfAnAck;
    activity_.pace.NoteAcks(change.runs, now);
  }
  std::vector<Refusal> refusals = Apply(change, settings_, ledger_, now);
  if (change.cause) {
    activity_.NoteFailure(*change.cause, context_.now().wall);
    mover_.NoteCause(change.runs, *change.cause);
  }
  if (change.deadline && pauses_ == 0 && !ledger_.policy.exactly_once &&
      !ledger_.policy.counts_attempts()) {
    Wake();
    return reply(std::move(refusals));  // Nothing that it changed is stored.
  }
  OnLedgerChange();
  context_.journal.ReplyAfterCommit(std::move(reply), std::move(refusals));
}

void Subscription::AddMatches(SequenceRange range) {
  ledger_.holdings.AddMatches(range);
  MarkChanged();
}

// Posted, so that all that is already waiting on the strand goes into one response.
void Subscription::Wake() {
  if (std::exchange(woken_, true)) return;
  context_.woken.Push(lifetime_.Guard([this] {
    woken_ = false;
    Advance();
  }));
}

std::uint64_t Subscription::Drop(SequenceRange range) {
  const std::uint64_t count = ledger_.Drop(range);
  OnLedgerChange();
  return count;
}

void Subscription::Seek(const MessageSet& backlog) {
  activity_.last_seek = context_.now().instant;
  ledger_.Seek(backlog, context_.log.next(), FreshLease(context_));
  idle_watch_.Touch();
  PauseUntilDurable();
}

void Subscription::ExpireBacklogBefore(Sequence end) {
  const std::uint64_t count = ledger_.ExpireBefore(end);
  OnLedgerChange();
  spdlog::warn("Retention dropped {} unacknowledged messages from {}, {} in all", count,
               Quoted(settings_.name), ledger_.dropped_by_retention);
}

void Subscription::ExpireReplayableBefore(Sequence end) {
  ledger_.holdings.ExpireReplayableBefore(end);
  MarkChanged();
}

void Subscription::Save(Commit& commit) {
  codec_.Save(MemberWriter{static_cast<std::uint64_t>(id_), commit}, context_.now());
}

void Subscription::OnFetched(const absl::Status& status) {
  if (status.ok()) return Advance();  // At once, while the batches are sure to be in memory.
  spdlog::error("Cannot read the backlog of {}: {}", Quoted(settings_.name), MessageOf(status));
  activity_.last_sink_error = {std::string(MessageOf(status)), context_.now().wall};
  EndAllConsumers(status);
}

void Subscription::OnLedgerChange() {
  Wake();  // First, so that what it changes joins the same commit.
  MarkChanged();
}

// Most deliveries do not wait for a commit, so one that left now could show a change that a crash
// then undoes.
void Subscription::PauseUntilDurable() {
  ++pauses_;
  MarkChanged();
  context_.journal.AfterCommit(lifetime_.Guard([this] {
    if (--pauses_ == 0) Wake();
  }));
}

void Subscription::Advance() {
  if (pauses_ > 0) return;
  const Now now = context_.now();
  if (ExpireLeases(ledger_, now.instant)) MarkChanged();
  while (auto held = held_acks_.TakeReady(now.instant))
    ChangeLeasesNow(held->ack, std::move(held->reply));
  const bool is_refiltering = !ledger_.holdings.unfiltered().empty();
  if (is_refiltering && settings_.filter && !context_.custody.stopped() &&
      Refilter(ledger_, *settings_.filter, reader_))
    OnLedgerChange();
  mover_.Run();
  DeliverAll(now.instant);
  if (!reader_.busy() && !turn_to_deliver_.waiting() && !is_refiltering) {
    for (const ConsumerId id : std::exchange(impatient_, {})) EndConsumer(id, absl::OkStatus());
  }
  if (ledger_.flow.waiting_count() > 0 && !ledger_.policy.filtered)
    context_.awaiting_publish.insert(id_);
  timer_->FireBy(std::min(ledger_.NextDue(now.instant), held_acks_.next_deadline()));
}

void Subscription::DeliverAll(Instant now) {
  const auto is_wanted = [this] { return !ledger_.paused && ledger_.flow.waiting_count() > 0; };
  ledger_.memory_limit = lease_memory_.Limit();
  while (is_wanted() && DeliverNext(now)) {
  }
  // The turn is kept through a read, or its batches could leave the cache before the next one.
  if (!is_wanted() || !reader_.busy()) turn_to_deliver_.Pass();
  lease_memory_.Hold(ledger_.MemoryBytes());
  if (!is_wanted() || ledger_.RoomForMessages() > 0) return;
  context_.services.cache.GiveWay(now);
  // Nothing says when other subscriptions give memory back.
  timer_->FireBy(now + std::chrono::seconds(1));
}

bool Subscription::DeliverNext(Instant now) {
  MemoryBudget& memory = context_.services.memory;
  ByteBudget& budget = now < proven_until_ ? memory.deliveries : memory.unproven_deliveries;
  if (!turn_to_deliver_.IsDue(budget)) return false;
  const ConsumerId id = ledger_.flow.next();
  const Consumer& consumer = consumers_.at(id);
  const bool is_stream = consumer.kind == Consumer::Kind::kStream;
  Amount limit{kMaxMessagesPerPull, is_stream ? kStreamResponseBytes : Amount::kUnlimited};
  if (consumer.kind == Consumer::Kind::kSink) limit.messages = consumer.limit.messages;
  if (budget.used() > budget.room()) limit.bytes = kCrowdedResponseBytes;
  Delivery delivery{
      id_, ledger_.policy,
      LeaseNext(ledger_, reader_, limit, consumer.ack_deadline.value_or(settings_.ack_deadline),
                now, FreshLease(context_))};
  if (delivery.grant.runs.empty()) return false;
  delivery.first_valid_lease = ledger_.first_valid_lease;
  delivery.memory = turn_to_deliver_.Take(budget, ResponseMemoryOf(delivery.grant));
  activity_.NoteGrant(delivery.grant, now);

  const bool waits = ShowsDurableState(delivery);
  Task send = [deliver = consumer.deliver, delivery = std::move(delivery),
               finished =
                   is_stream ? decltype(consumers_)::node_type() : RemoveConsumer(id)]() mutable {
    deliver(std::move(delivery));
    if (finished) finished.mapped().ended(absl::OkStatus());
  };
  SendInOrder(std::move(send), waits);
  return true;
}

// A delivery that need not wait still follows those that do, or a key's next message could arrive
// before the redelivery of an earlier one.
void Subscription::SendInOrder(Task send, bool waits) {
  if (!waits) {
    const auto ahead = last_waiting_sends_.lock();
    return ahead ? ahead->push_back(std::move(send)) : send();
  }
  auto sends = std::make_shared<std::vector<Task>>();
  sends->push_back(std::move(send));
  last_waiting_sends_ = sends;
  MarkChanged();
  context_.journal.AfterCommit([sends = std::move(sends)]() mutable {
    const auto due = std::move(sends);
    for (Task& each : *due) each();
  });
}

std::map<ConsumerId, Consumer>::node_type Subscription::RemoveConsumer(ConsumerId id) {
  ledger_.flow.Remove(id);
  TouchIfPull();
  auto removed = consumers_.extract(id);
  if (removed && removed.mapped().kind != Consumer::Kind::kStream)
    activity_.last_pull = context_.now().instant;
  return removed;
}

// Of all that a sink does, only an ack shows that anyone still uses the subscription.
void Subscription::TouchIfPull() {
  if (settings_.pull_refusal.ok()) idle_watch_.Touch();
}

}  // namespace tidings
