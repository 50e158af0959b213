#include "server/broker/broker.h"

#include "server/broker/consumer_relay.h"
#include "server/broker/peers.h"
#include "server/resource/timestamps.h"
#include "server/topic/topic.h"

namespace tidings {
namespace {

absl::Status NoSuchSubscription(const CatalogRecord& record) {
  return NoSuchResource(ResourceKind::kSubscription, NameOf(record.resource));
}

absl::StatusOr<SeekTarget> ParseSeekTarget(const pubsub::SeekRequest& request) {
  if (request.has_snapshot()) {
    TIDINGS_RETURN_IF_ERROR(CheckName(ResourceKind::kSnapshot, request.snapshot(), "snapshot"));
    return SeekTarget();
  }
  if (!request.has_time()) return InvalidArgument("the seek has no target; set time or snapshot");
  TIDINGS_ASSIGN_OR_RETURN(const WallTime time, ParseTimestamp(request.time(), "time"));
  return SeekTarget{.time = time};
}

// A streaming publisher's placeholders and farewells are no publishes.
PublishReply CountedIn(const CatalogRecord& topic, const Publication& publication,
                       PublishReply reply) {
  if (publication.layout.count() == 0) return reply;
  return [meters = topic.meters,
          reply = std::move(reply)](absl::StatusOr<std::vector<MessageId>> ids) mutable {
    meters->calls.Add({ids.status().code()});
    reply(std::move(ids));
  };
}

}  // namespace

void Session::Credit() const {
  Run([id = id_](Subscription& subscription) { subscription.Credit(id); });
}

void Session::SetAckDeadline(Duration deadline) const {
  if (const auto relay = relay_.lock()) relay->SetAckDeadline(deadline);
  Run([id = id_, deadline](Subscription& subscription) {
    subscription.SetAckDeadline(id, deadline);
  });
}

void Session::Close() const {
  if (const auto relay = relay_.lock()) relay->Close();
  EndWait();
}

void Session::EndWait() const {
  if (const auto relay = relay_.lock()) relay->EndWait();
  Run([id = id_](Subscription& subscription) { subscription.EndConsumer(id, absl::OkStatus()); });
}

void Session::Run(Callback<Subscription&> task) const {
  hosts_->Run(subscription_->partition(), [id = subscription_->subscription_id(),
                                           task = std::move(task)](Topic& topic) mutable {
    if (Subscription* subscription = topic.FindSubscription(id)) task(*subscription);
  });
}

Broker::Broker(Runtime& runtime, Store& store, Options options)
    : memory_(std::move(options.memory)),
      transformer_(options.transformer),
      leniency_(options.leniency),
      cache_(memory_->cache, options.cache_bytes),
      ids_(store, runtime),
      site_(std::move(options.region), options.leniency),
      services_{
          runtime,
          store,
          *memory_,
          cache_,
          ids_,
          site_,
          [this](std::string_view topic, Publication publication, PublishReply reply) {
            const RecordPtr record = catalog_.Find(topic);
            if (!record) return reply(NotFound("there is no topic {}", Quoted(topic)));
            Append(record->partition(), std::move(publication), std::move(reply));
          },
          [this](const std::string& name, std::uint64_t id) { editor_.DeleteExpired(name, id); }},
      admin_(catalog_, editor_, site_, runtime, options.leniency, options.push_policy),
      policies_(catalog_, editor_, runtime, options.leniency) {
  editor_.vetters().Add(std::bind_front(&TransformGate::Vet, &transform_gate_));
}

void Broker::SetPeers(Peers& peers) {
  peers_ = &peers;
  editor_.SetPeers(peers);
}

void Broker::Start(Callback<absl::Status> done) {
  if (absl::Status followed = services_.store.FollowCatalog(catalog_); !followed.ok())
    return done(std::move(followed));
  catalog_.WatchResets([this] { hosts_.ReloadAll(); });
  ids_.Renew([this, done = std::move(done)](const absl::Status& status) mutable {
    if (status.ok() && peers_ == nullptr) hosts_.LoadAll();
    done(status);
  });
}

void Broker::SetKeyring(KeyringPtr keyring) {
  site_.SetKeyring(std::move(keyring));
  hosts_.RunOnAll([](Topic& topic) { topic.context().custody.Review(); });
}

absl::StatusOr<RecordPtr> Broker::FindTopic(std::string_view name) const {
  return catalog_.Get(ResourceKind::kTopic, name, "topic");
}

void Broker::Publish(const CatalogRecord& topic, Publication publication, PublishReply answer) {
  // Calls are forwarded whole, but a stream may go on to name a topic of another broker.
  if (!hosts_.Has(topic.partition()))
    return Append(topic.partition(), std::move(publication), std::move(answer));
  PublishReply reply = CountedIn(topic, publication, std::move(answer));
  transform_gate_.Publish(topic, std::move(publication), std::move(reply));
}

void Broker::Append(PartitionId topic, Publication publication, PublishReply reply) {
  if (peers_ == nullptr) return AppendHere(topic, std::move(publication), std::move(reply));
  peers_->Append(topic, std::move(publication), std::move(reply));
}

void Broker::AppendHere(PartitionId topic, Publication publication, PublishReply reply) {
  if (publication.addressee) {  // It has been through the topic's transforms and schema before.
    return hosts_.Run(topic, [publication = std::move(publication),
                              reply = std::move(reply)](Topic& owner) mutable {
      owner.Publish(std::move(publication), std::move(reply));
    });
  }
  const RecordPtr record = catalog_.FindOwner(topic);
  if (!record) return reply(NotFound("the topic has just been deleted"));
  PublishReply counted = CountedIn(*record, publication, std::move(reply));
  transform_gate_.Publish(*record, std::move(publication), std::move(counted));
}

void Broker::PublishAsIs(const CatalogRecord& topic, Publication publication, PublishReply reply) {
  if (topic.resource.has_schema_binding() && publication.layout.count() > 0) {
    if (absl::Status fit = schema_gate_.Admit(topic.resource, publication); !fit.ok())
      return reply(std::move(fit));
  }
  hosts_.Run(topic.partition(), [publication = std::move(publication),
                                 reply = std::move(reply)](Topic& owner) mutable {
    owner.Publish(std::move(publication), std::move(reply));
  });
}

absl::StatusOr<RecordPtr> Broker::FindSubscription(std::string_view name) const {
  TIDINGS_ASSIGN_OR_RETURN(RecordPtr record,
                           catalog_.Get(ResourceKind::kSubscription, name, "subscription"));
  TIDINGS_RETURN_IF_ERROR(CheckAttached(record->resource.subscription()));
  return record;
}

Session Broker::AddConsumer(const RecordPtr& subscription, Consumer consumer) {
  const ConsumerId id{++last_consumer_};
  const auto relay = std::make_shared<ConsumerRelay>(*this, subscription, id, std::move(consumer));
  Attach(subscription, id, relay->StandIn());
  return {hosts_, subscription, id, relay};
}

void Broker::Attach(const RecordPtr& subscription, ConsumerId id, Consumer consumer) {
  consumer.deliver = [this, deliver = std::move(consumer.deliver)](Delivery delivery) {
    schema_gate_.MarkDeleted(delivery.grant.runs);
    deliver(std::move(delivery));
  };
  hosts_.Run(subscription->partition(), [subscription, id,
                                         consumer = std::move(consumer)](Topic& topic) mutable {
    if (Subscription* found = topic.FindSubscription(subscription->subscription_id())) {
      return found->AddConsumer(id, std::move(consumer));
    }
    topic.journal().ReplyAfterCommit(std::move(consumer.ended), NoSuchSubscription(*subscription));
  });
}

void Broker::ChangeLeases(const RecordPtr& subscription, LeaseChange change,
                          LeaseChangeReply reply) {
  hosts_.Run(subscription->partition(), [subscription, change = std::move(change),
                                         reply = std::move(reply)](Topic& topic) mutable {
    if (Subscription* found = topic.FindSubscription(subscription->subscription_id())) {
      return found->ChangeLeases(change, std::move(reply));
    }
    topic.journal().ReplyAfterCommit(std::move(reply), NoSuchSubscription(*subscription));
  });
}

void Broker::NoteSinkError(const RecordPtr& subscription, std::string message) {
  hosts_.Run(subscription->partition(), [subscription, message = std::move(message)](Topic& topic) {
    if (Subscription* found = topic.FindSubscription(subscription->subscription_id()))
      found->activity().last_sink_error = {message, topic.context().now().wall};
  });
}

void Broker::NoteExportHealth(const RecordPtr& subscription, const absl::Status& health) {
  if (!hosts_.TenancyOf(subscription->partition())) return;
  if (!health.ok()) NoteSinkError(subscription, std::string(MessageOf(health)));
  catalog_.SetExportHealth(subscription, health.code());
}

absl::StatusOr<Broker::SeekPlan> Broker::PlanSeek(const pubsub::SeekRequest& request) const {
  SeekPlan plan;
  TIDINGS_ASSIGN_OR_RETURN(plan.target, ParseSeekTarget(request));
  TIDINGS_ASSIGN_OR_RETURN(plan.subscription, FindSubscription(request.subscription()));
  if (plan.target.time) return plan;
  const RecordPtr snapshot = catalog_.Find(request.snapshot());
  if (!snapshot) return NoSuchResource(ResourceKind::kSnapshot, request.snapshot());
  if (snapshot->partition() != plan.subscription->partition()) {
    return FailedPrecondition(
        "snapshot {} is of another topic; seek to one of the subscription's own topic",
        Quoted(request.snapshot()));
  }
  plan.target.snapshot = snapshot->resource.id();
  return plan;
}

void Broker::Seek(const pubsub::SeekRequest& request,
                  Admin::Respond<pubsub::SeekResponse> respond) {
  const absl::StatusOr<SeekPlan> plan = PlanSeek(request);
  if (!plan.ok()) return respond(plan.status());
  Reply<absl::Status> reply = [respond = std::move(respond)](const absl::Status& status) mutable {
    respond(status.ok() ? absl::StatusOr<pubsub::SeekResponse>(pubsub::SeekResponse()) : status);
  };
  hosts_.Run(plan->subscription->partition(), [plan = *plan,
                                               reply = std::move(reply)](Topic& topic) mutable {
    topic.replay().Seek(plan.subscription->subscription_id(), plan.target, std::move(reply));
  });
}

}  // namespace tidings
