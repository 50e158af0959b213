#pragma once

#include "server/broker/catalog.h"
#include "server/resource/pubsub.h"

namespace tidings {

// The calls of the Pub/Sub API that get and list resources. They need no topic loaded. Thread-safe.
class Directory {
 public:
  explicit Directory(const Catalog& catalog) : catalog_(catalog) {}

  absl::StatusOr<pubsub::Topic> GetTopic(const pubsub::GetTopicRequest& request) const;
  absl::StatusOr<pubsub::Subscription> GetSubscription(
      const pubsub::GetSubscriptionRequest& request) const;
  absl::StatusOr<pubsub::Snapshot> GetSnapshot(const pubsub::GetSnapshotRequest& request) const;

  absl::StatusOr<pubsub::ListTopicsResponse> ListTopics(
      const pubsub::ListTopicsRequest& request) const;
  absl::StatusOr<pubsub::ListSubscriptionsResponse> ListSubscriptions(
      const pubsub::ListSubscriptionsRequest& request) const;
  absl::StatusOr<pubsub::ListSnapshotsResponse> ListSnapshots(
      const pubsub::ListSnapshotsRequest& request) const;

  absl::StatusOr<pubsub::ListTopicSubscriptionsResponse> ListTopicSubscriptions(
      const pubsub::ListTopicSubscriptionsRequest& request) const;
  absl::StatusOr<pubsub::ListTopicSnapshotsResponse> ListTopicSnapshots(
      const pubsub::ListTopicSnapshotsRequest& request) const;

  absl::StatusOr<pubsub::Schema> GetSchema(const pubsub::GetSchemaRequest& request) const;
  absl::StatusOr<pubsub::ListSchemasResponse> ListSchemas(
      const pubsub::ListSchemasRequest& request) const;
  absl::StatusOr<pubsub::ListSchemaRevisionsResponse> ListSchemaRevisions(
      const pubsub::ListSchemaRevisionsRequest& request) const;

 private:
  absl::StatusOr<stored::Resource> Get(ResourceKind kind, const std::string& name) const;

  const Catalog& catalog_;
};

}  // namespace tidings
