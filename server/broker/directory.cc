#include "server/broker/directory.h"

#include "server/broker/record_page.h"
#include "server/broker/schema_revisions.h"
#include "server/resource/limits.h"

namespace tidings {
namespace {

template <typename Response, typename Request, typename Add>
absl::StatusOr<Response> ListInProject(const Catalog& catalog, ResourceKind kind,
                                       const std::string& project, const Request& request,
                                       Add add) {
  TIDINGS_RETURN_IF_ERROR(CheckProject(project));
  return PageOfCollection<Response>(catalog, CollectionPrefix(kind, project), request, add);
}

template <typename Response, typename Request, typename Add>
absl::StatusOr<Response> ListInTopic(const Catalog& catalog, ResourceKind kind,
                                     const Request& request, Add add) {
  const std::string list = fmt::format("{}/{}s", request.topic(), NounOf(kind));
  TIDINGS_ASSIGN_OR_RETURN(const PageRequest page,
                           ParsePageRequest(request.page_size(), request.page_token(), list));
  TIDINGS_ASSIGN_OR_RETURN(const RecordPtr topic,
                           catalog.Get(ResourceKind::kTopic, request.topic(), "topic"));
  return MakePage<Response>(catalog, catalog.ListMembers(topic->partition(), kind, page), page,
                            list, add);
}

}  // namespace

absl::StatusOr<pubsub::Topic> Directory::GetTopic(const pubsub::GetTopicRequest& request) const {
  TIDINGS_ASSIGN_OR_RETURN(const stored::Resource found,
                           Get(ResourceKind::kTopic, request.topic()));
  return found.topic();
}

absl::StatusOr<pubsub::Subscription> Directory::GetSubscription(
    const pubsub::GetSubscriptionRequest& request) const {
  TIDINGS_ASSIGN_OR_RETURN(const stored::Resource found,
                           Get(ResourceKind::kSubscription, request.subscription()));
  return found.subscription();
}

absl::StatusOr<pubsub::Snapshot> Directory::GetSnapshot(
    const pubsub::GetSnapshotRequest& request) const {
  TIDINGS_ASSIGN_OR_RETURN(const stored::Resource found,
                           Get(ResourceKind::kSnapshot, request.snapshot()));
  return found.snapshot();
}

absl::StatusOr<pubsub::ListTopicsResponse> Directory::ListTopics(
    const pubsub::ListTopicsRequest& request) const {
  return ListInProject<pubsub::ListTopicsResponse>(
      catalog_, ResourceKind::kTopic, request.project(), request,
      [](auto& page, const auto& found) { *page.add_topics() = found.topic(); });
}

absl::StatusOr<pubsub::ListSubscriptionsResponse> Directory::ListSubscriptions(
    const pubsub::ListSubscriptionsRequest& request) const {
  return ListInProject<pubsub::ListSubscriptionsResponse>(
      catalog_, ResourceKind::kSubscription, request.project(), request,
      [](auto& page, const auto& found) { *page.add_subscriptions() = found.subscription(); });
}

absl::StatusOr<pubsub::ListSnapshotsResponse> Directory::ListSnapshots(
    const pubsub::ListSnapshotsRequest& request) const {
  return ListInProject<pubsub::ListSnapshotsResponse>(
      catalog_, ResourceKind::kSnapshot, request.project(), request,
      [](auto& page, const auto& found) { *page.add_snapshots() = found.snapshot(); });
}

absl::StatusOr<pubsub::ListTopicSubscriptionsResponse> Directory::ListTopicSubscriptions(
    const pubsub::ListTopicSubscriptionsRequest& request) const {
  return ListInTopic<pubsub::ListTopicSubscriptionsResponse>(
      catalog_, ResourceKind::kSubscription, request,
      [](auto& page, const auto& found) { page.add_subscriptions(NameOf(found)); });
}

absl::StatusOr<pubsub::ListTopicSnapshotsResponse> Directory::ListTopicSnapshots(
    const pubsub::ListTopicSnapshotsRequest& request) const {
  return ListInTopic<pubsub::ListTopicSnapshotsResponse>(
      catalog_, ResourceKind::kSnapshot, request,
      [](auto& page, const auto& found) { page.add_snapshots(NameOf(found)); });
}

absl::StatusOr<pubsub::Schema> Directory::GetSchema(const pubsub::GetSchemaRequest& request) const {
  TIDINGS_ASSIGN_OR_RETURN(const RevisionName name, ParseRevisionName(request.name(), "name"));
  TIDINGS_ASSIGN_OR_RETURN(const RecordPtr record,
                           catalog_.Get(ResourceKind::kSchema, name.schema, "name"));
  TIDINGS_ASSIGN_OR_RETURN(const Revision* revision,
                           FindRevision(record->resource.schema(), name.revision));
  // Terraform leaves the view unset, and needs the definition.
  return ShownRevision(record->resource.schema(), *revision, request.name(),
                       request.view() != pubsub::BASIC);
}

absl::StatusOr<pubsub::ListSchemasResponse> Directory::ListSchemas(
    const pubsub::ListSchemasRequest& request) const {
  return ListInProject<pubsub::ListSchemasResponse>(
      catalog_, ResourceKind::kSchema, request.parent(), request,
      [&](auto& page, const auto& found) {
        const stored::Schema& schema = found.schema();
        *page.add_schemas() = ShownRevision(schema, *schema.revisions().rbegin(), schema.name(),
                                            request.view() == pubsub::FULL);
      });
}

absl::StatusOr<pubsub::ListSchemaRevisionsResponse> Directory::ListSchemaRevisions(
    const pubsub::ListSchemaRevisionsRequest& request) const {
  TIDINGS_ASSIGN_OR_RETURN(
      const PageRequest page,
      ParsePageRequest(request.page_size(), request.page_token(), request.name()));
  TIDINGS_ASSIGN_OR_RETURN(const RecordPtr record,
                           catalog_.Get(ResourceKind::kSchema, request.name(), "name"));
  const stored::Schema& schema = record->resource.schema();
  pubsub::ListSchemaRevisionsResponse response;
  std::string last_place;
  for (auto revision = schema.revisions().rbegin(); revision != schema.revisions().rend();
       ++revision) {
    std::string place = fmt::format("{:08x}", ~revision->serial());  // Sorts newest first.
    if (place <= page.after) continue;
    if (std::cmp_equal(response.schemas_size(), page.size) ||
        response.ByteSizeLong() >= kMaxPageBytes) {
      response.set_next_page_token(MakePageToken(request.name(), last_place));
      break;
    }
    *response.add_schemas() = ShownRevision(schema, *revision, schema.name() + "@" + revision->id(),
                                            request.view() == pubsub::FULL);
    last_place = std::move(place);
  }
  return response;
}

absl::StatusOr<stored::Resource> Directory::Get(ResourceKind kind, const std::string& name) const {
  TIDINGS_ASSIGN_OR_RETURN(const RecordPtr record, catalog_.Get(kind, name, NounOf(kind)));
  return catalog_.Shown(record->resource);
}

}  // namespace tidings
