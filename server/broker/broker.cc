#include "server/broker/broker.h"

#include <google/protobuf/util/time_util.h>

#include "server/topic/topic.h"

namespace tidings {
namespace {

using google::protobuf::util::TimeUtil;

absl::Status NoSuchSubscription(const CatalogRecord& record) {
  return NoSuchResource(ResourceKind::kSubscription, NameOf(record.resource));
}

absl::Status CheckSeekTarget(const pubsub::SeekRequest& request) {
  if (request.has_snapshot())
    return CheckName(ResourceKind::kSnapshot, request.snapshot(), "snapshot");
  if (!request.has_time()) return InvalidArgument("the seek has no target; set time or snapshot");
  const auto& time = request.time();
  if (time.seconds() < TimeUtil::kTimestampMinSeconds ||
      time.seconds() > TimeUtil::kTimestampMaxSeconds || time.nanos() < 0 ||
      time.nanos() > 999'999'999) {
    return InvalidArgument("time is not a valid timestamp; use the years 1 to 9999");
  }
  return absl::OkStatus();
}

// Rounds up, so that no publish time changes sides.
WallTime SeekTimeOf(const google::protobuf::Timestamp& time) {
  return WallTime(std::chrono::seconds(time.seconds())) +
         std::chrono::ceil<Duration>(std::chrono::nanoseconds(time.nanos()));
}

}  // namespace

void Session::Credit() const {
  Run([id = id_](Subscription& subscription) { subscription.Credit(id); });
}

void Session::SetAckDeadline(Duration deadline) const {
  Run([id = id_, deadline](Subscription& subscription) {
    subscription.SetAckDeadline(id, deadline);
  });
}

void Session::Close() const {
  Run([id = id_](Subscription& subscription) { subscription.EndConsumer(id, absl::OkStatus()); });
}

void Session::Run(Callback<Subscription&> task) const {
  hosts_->Run(subscription_->partition(), [id = subscription_->subscription_id(),
                                           task = std::move(task)](Topic& topic) mutable {
    if (Subscription* subscription = topic.FindSubscription(id)) task(*subscription);
  });
}

Broker::Broker(Runtime& runtime, Store& store, Options options)
    : cache_(options.cache_bytes),
      ids_(store, runtime),
      services_{
          runtime,
          store,
          cache_,
          ids_,
          [this](std::string_view topic, Publication publication, PublishReply reply) {
            const RecordPtr record = catalog_.Find(topic);
            if (!record) return reply(NotFound("there is no topic {}", Quoted(topic)));
            Publish(*record, std::move(publication), std::move(reply));
          },
          [this](const std::string& name, std::uint64_t id) { editor_.DeleteExpired(name, id); }},
      admin_(catalog_, editor_, runtime, options.leniency),
      policies_(catalog_, editor_, runtime, options.leniency) {}

void Broker::Start(Callback<absl::Status> done) {
  if (absl::Status followed = services_.store.FollowCatalog(catalog_); !followed.ok())
    return done(std::move(followed));
  ids_.Start([this, done = std::move(done)](const absl::Status& status) mutable {
    if (status.ok()) hosts_.LoadAll();
    done(status);
  });
}

absl::StatusOr<RecordPtr> Broker::FindTopic(std::string_view name) const {
  return catalog_.Get(ResourceKind::kTopic, name, "topic");
}

void Broker::Publish(const CatalogRecord& topic, Publication publication, PublishReply reply) {
  if (topic.resource.has_schema_binding()) {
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
  consumer.deliver = [this, deliver = std::move(consumer.deliver)](Delivery delivery) {
    schema_gate_.MarkDeleted(delivery);
    deliver(std::move(delivery));
  };
  hosts_.Run(subscription->partition(), [subscription, id,
                                         consumer = std::move(consumer)](Topic& topic) mutable {
    if (Subscription* found = topic.FindSubscription(subscription->subscription_id())) {
      return found->AddConsumer(id, std::move(consumer));
    }
    topic.journal().ReplyAfterCommit(std::move(consumer.ended), NoSuchSubscription(*subscription));
  });
  return {hosts_, subscription, id};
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

void Broker::Seek(const pubsub::SeekRequest& request,
                  Admin::Respond<pubsub::SeekResponse> respond) {
  Reply<absl::Status> reply = [respond = std::move(respond)](const absl::Status& status) mutable {
    respond(status.ok() ? absl::StatusOr<pubsub::SeekResponse>(pubsub::SeekResponse()) : status);
  };
  if (absl::Status syntax = CheckSeekTarget(request); !syntax.ok()) return reply(std::move(syntax));
  const absl::StatusOr<RecordPtr> subscription = FindSubscription(request.subscription());
  if (!subscription.ok()) return reply(subscription.status());
  const PartitionId partition = (*subscription)->partition();
  const SubscriptionId id = (*subscription)->subscription_id();
  if (request.has_time()) {
    return hosts_.Run(partition, [id, time = SeekTimeOf(request.time()),
                                  reply = std::move(reply)](Topic& topic) mutable {
      topic.replay().SeekToTime(id, time, std::move(reply));
    });
  }
  const RecordPtr snapshot = catalog_.Find(request.snapshot());
  if (!snapshot) return reply(NoSuchResource(ResourceKind::kSnapshot, request.snapshot()));
  if (snapshot->partition() != partition) {
    return reply(FailedPrecondition(
        "snapshot {} is of another topic; seek to one of the subscription's own topic",
        Quoted(request.snapshot())));
  }
  hosts_.Run(partition, [id, snapshot, reply = std::move(reply)](Topic& topic) mutable {
    topic.replay().SeekToSnapshot(id, snapshot->resource.id(), std::move(reply));
  });
}

}  // namespace tidings
