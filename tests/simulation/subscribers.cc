#include "tests/simulation/subscribers.h"

#include <array>

namespace tidings::simulation {
namespace {

using namespace std::chrono_literals;

std::string Describe(const std::vector<HeldId>& ids) {
  std::string text;
  for (const HeldId& id : ids) {
    text += fmt::format(" #{}@{}/{}", id.ticket.message, id.response, id.attempt);
  }
  return text;
}

Answer AnswerTo(const AckRun& id, const absl::StatusOr<std::vector<Refusal>>& refusals) {
  if (!refusals.ok()) return Answer::kUnknown;
  for (const auto& [run, reason] : *refusals) {
    if (run.lease != id.lease || !run.range.Contains(id.range.begin)) continue;
    return reason == Refusal::Reason::kInvalid ? Answer::kInvalid : Answer::kUnordered;
  }
  return Answer::kAccepted;
}

}  // namespace

Subscribers::Subscribers(Stage& stage) : stage_(stage), has_poison_(stage.random.OneIn(3)) {}

void Subscribers::OpenStream() {
  KnownSubscription* subscription = stage_.AnySubscription();
  if (subscription == nullptr) return;
  Random& random = stage_.random;
  const Receiver receiver{random.OneOf<std::int64_t>({1, 3, 8, Amount::kUnlimited}),
                          random.OneOf<std::int64_t>({120, Amount::kUnlimited, Amount::kUnlimited}),
                          random.OneOf<Duration>({10s, 30s})};
  std::optional<LeaseAction> habit;
  if (random.OneIn(5)) habit = LeaseAction::kAck;
  if (has_poison_ && random.OneIn(2)) habit = LeaseAction::kNack;
  Open(*subscription, Consumer::Kind::kStream, receiver, habit);
}

void Subscribers::Pull() {
  KnownSubscription* subscription = stage_.AnySubscription();
  if (subscription == nullptr) return;
  const auto kind = stage_.random.OneOf({Consumer::Kind::kPull, Consumer::Kind::kImpatientPull});
  Open(*subscription, kind, {stage_.random.OneOf<std::int64_t>({1, 2, 5, 100}), Amount::kUnlimited},
       std::nullopt);
}

void Subscribers::Open(KnownSubscription& subscription, Consumer::Kind kind, Receiver receiver,
                       std::optional<LeaseAction> habit) {
  const auto shown = [](std::int64_t limit) { return limit == Amount::kUnlimited ? 0 : limit; };
  stage_.report.Note("{} {}: limits {} and {} bytes, deadline {}s",
                     kind == Consumer::Kind::kStream ? "open a stream on" : "pull from",
                     subscription.model.name(), shown(receiver.max_messages),
                     shown(receiver.max_bytes), receiver.ack_deadline.value_or(0s) / 1s);
  const auto client = clients_.emplace_back(std::make_shared<Client>(
      Client{subscription, subscription.model.AddReceiver(receiver), kind, habit}));
  const auto ended = [this, client](const absl::Status& status) {
    client->receiver.open = false;
    clients_.remove(client);
    stage_.MayHaveHappened("a consumer of " + client->subscription.model.name() + " ends", status);
  };
  client->session = stage_.broker().AddConsumer(
      subscription.record,
      {kind,
       {receiver.max_messages, receiver.max_bytes},
       receiver.ack_deadline,
       [this, client](const Delivery& delivery) { OnDelivery(*client, delivery); },
       ended});
}

void Subscribers::Close() {
  if (!clients_.empty()) Close(*stage_.random.Among(clients_));
}

void Subscribers::Close(Client& client) {
  stage_.report.Note("close a consumer of {}", client.subscription.model.name());
  client.receiver.open = false;
  client.session->Close();
}

void Subscribers::ReadResponses() {
  // Without a bound, a stream that nacks at once would keep the broker from ever resting.
  constexpr int kReflexesPerReading = 6;
  reflexes_left_ = kReflexesPerReading;
  for (const std::shared_ptr<Client>& client : clients_) {
    for (int& unread = client->receiver.responses_unread; unread > 0; --unread) {
      client->session->Credit();
    }
  }
}

void Subscribers::CheckImpatientPullsEnded() const {
  for (const std::shared_ptr<Client>& client : clients_) {
    stage_.report.Require(client->kind != Consumer::Kind::kImpatientPull, "every call is answered",
                          "a pull on {} that should return at once is waiting",
                          client->subscription.model.name());
  }
}

void Subscribers::StartDraining() {
  for (const std::shared_ptr<Client>& client : clients_) Close(*client);
  for (KnownSubscription& subscription : stage_.subscriptions) {
    if (!subscription.model.attached()) continue;
    Open(subscription, Consumer::Kind::kStream, {Amount::kUnlimited, Amount::kUnlimited, 10s},
         LeaseAction::kAck);
  }
}

void Subscribers::OnDelivery(Client& client, const Delivery& delivery) {
  KnownSubscription& subscription = client.subscription;
  std::vector<HeldId> ids;
  std::vector<Arrival> arrivals;
  for (const Received& received : Unpack(delivery)) {
    const Origin origin = OriginOf(received.message);
    Message copy = FactsOf(received.message);
    copy.time = received.publish_time;
    copy.id = received.id;
    if (!stage_.report.Require(origin.topic == subscription.topic.number, "nothing is invented",
                               "{} delivered another topic's message", subscription.model.name()) ||
        !subscription.topic.model.OnSeen(origin.message, copy)) {
      return;
    }
    const Ticket ticket{origin.message, static_cast<std::uint64_t>(received.ack_id.lease)};
    ids.push_back({ticket, received.ack_id, responses_, received.failures + 1});
    arrivals.push_back({ticket, received.failures});
  }
  if (stage_.report.tracing()) {
    stage_.report.Note("  {} delivers{}", subscription.model.name(), Describe(ids));
  }
  subscription.model.OnDelivery(client.receiver, arrivals);
  ++responses_;
  ++client.receiver.responses_unread;
  if (!client.receiver.open) return Send(subscription, LeaseAction::kGiveBack, std::move(ids));

  const bool reacts = client.habit == LeaseAction::kAck || (client.habit && reflexes_left_-- > 0);
  std::ranges::copy(ids,
                    std::back_inserter(reacts ? subscription.settled : subscription.unsettled));
  if (!reacts) return;
  --client.receiver.responses_unread;
  client.session->Credit();
  Send(subscription, *client.habit, std::move(ids));
}

void Subscribers::SendSome(LeaseAction action) {
  KnownSubscription* subscription = stage_.AnySubscription();
  if (subscription == nullptr) return;
  std::vector<HeldId> ids = ChooseIds(*subscription, action != LeaseAction::kExtend);
  if (!ids.empty()) Send(*subscription, action, std::move(ids));
}

// Favours the latest, since most of the others have expired.
std::vector<HeldId> Subscribers::ChooseIds(KnownSubscription& subscription, bool settles) {
  Random& random = stage_.random;
  std::vector<HeldId>& unsettled = subscription.unsettled;
  std::vector<HeldId> ids;
  if (!subscription.settled.empty() && random.OneIn(4)) {
    ids.push_back(random.OneIn(2) ? subscription.settled.back()
                                  : random.Among(subscription.settled));
  }
  const std::size_t reach = std::min(unsettled.size(), random.OneOf<std::size_t>({2, 4, 8, 20}));
  const std::size_t one_in = random.OneOf({1, 2, 4});
  for (std::size_t i = unsettled.size() - reach; i < unsettled.size(); ++i) {
    if (!random.OneIn(one_in)) continue;
    ids.push_back(unsettled[i]);
    if (!settles) continue;
    subscription.settled.push_back(unsettled[i]);
    unsettled.erase(unsettled.begin() + static_cast<std::ptrdiff_t>(i--));
  }
  return ids;
}

void Subscribers::Send(KnownSubscription& subscription, LeaseAction action,
                       std::vector<HeldId> ids) {
  constexpr std::array kVerbs{"ack", "nack", "extend", "give back"};
  std::ranges::sort(ids, {}, &HeldId::ticket);
  LeaseCall call{action};
  if (action == LeaseAction::kExtend) {
    call.extension = stage_.random.OneOf<Duration>({1s, 10s, kLongestWait});
  }
  std::vector<AckRun> ack_ids;
  for (const HeldId& id : ids) {
    call.tickets.push_back(id.ticket);
    ack_ids.push_back(id.ack_id);
  }
  LeaseChange change{.runs = RunsOf(ack_ids), .gives_back = action == LeaseAction::kGiveBack};
  if (action != LeaseAction::kAck) change.deadline = call.extension;

  std::string text = fmt::format("{} on {}", kVerbs.at(static_cast<std::size_t>(action)),
                                 subscription.model.name());
  if (action == LeaseAction::kExtend) text += fmt::format(" by {}s", call.extension / 1s);
  if (stage_.report.tracing()) text += Describe(ids);
  // An ack that is out of turn waits a moment for the one before it.
  const SubscriptionConfig& config = subscription.model.config();
  const Duration patience = action == LeaseAction::kAck && config.ordered ? 250ms : 0ms;
  subscription.model.OnCallSent(call);
  stage_.broker().ChangeLeases(subscription.record, std::move(change),
                               stage_.Expect(
                                   std::move(text),
                                   [&subscription, call, ack_ids](const auto& refusals) {
                                     std::vector<Answer> answers;
                                     answers.reserve(ack_ids.size());
                                     for (const AckRun& id : ack_ids)
                                       answers.push_back(AnswerTo(id, refusals));
                                     subscription.model.OnCallAnswered(call, answers);
                                   },
                                   patience));
}

}  // namespace tidings::simulation
