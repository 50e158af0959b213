// Admin's schemas.
#include "client/src/admin_calls.h"
#include "tidings/admin.h"

namespace tidings::inline client_v1 {

absl::StatusOr<Schema> Admin::CreateSchema(const Schema& schema) const {
  // This call alone takes the project and the id apart.
  const std::string name = FullName(*connection_, ResourceKind::kSchema, schema.name);
  constexpr std::string_view kCollection = "/schemas/";
  const std::size_t split = name.find(kCollection, std::string_view("projects/").size());
  if (split == std::string::npos) {
    return absl::InvalidArgumentError("a schema's name is ID or projects/PROJECT/schemas/ID");
  }
  pubsub_api::CreateSchemaRequest request;
  request.set_parent(name.substr(0, split));
  request.set_schema_id(name.substr(split + kCollection.size()));
  *request.mutable_schema() = ToProto(*connection_, schema);
  return CallAndConvert<pubsub_api::Schema>(
      *connection_, "/google.pubsub.v1.SchemaService/CreateSchema", request, kSendOnce);
}

absl::StatusOr<Schema> Admin::GetSchema(std::string_view name) const {
  pubsub_api::GetSchemaRequest request;
  request.set_name(FullName(*connection_, ResourceKind::kSchema, name));
  request.set_view(pubsub_api::FULL);
  return CallAndConvert<pubsub_api::Schema>(
      *connection_, "/google.pubsub.v1.SchemaService/GetSchema", request, kSafeToRepeat);
}

absl::StatusOr<std::vector<Schema>> Admin::ListSchemas() const {
  pubsub_api::ListSchemasRequest request;
  request.set_parent(connection_->ProjectName());
  request.set_view(pubsub_api::BASIC);
  return ListAll(*connection_, "/google.pubsub.v1.SchemaService/ListSchemas", request,
                 &pubsub_api::ListSchemasResponse::schemas);
}

absl::Status Admin::DeleteSchema(std::string_view name) const {
  pubsub_api::DeleteSchemaRequest request;
  request.set_name(FullName(*connection_, ResourceKind::kSchema, name));
  return CallForStatus(*connection_, "/google.pubsub.v1.SchemaService/DeleteSchema", request,
                       kSendOnce);
}

absl::StatusOr<std::vector<Schema>> Admin::ListSchemaRevisions(std::string_view name) const {
  pubsub_api::ListSchemaRevisionsRequest request;
  request.set_name(FullName(*connection_, ResourceKind::kSchema, name));
  request.set_view(pubsub_api::BASIC);
  return ListAll(*connection_, "/google.pubsub.v1.SchemaService/ListSchemaRevisions", request,
                 &pubsub_api::ListSchemaRevisionsResponse::schemas);
}

absl::StatusOr<Schema> Admin::CommitSchema(const Schema& schema) const {
  pubsub_api::CommitSchemaRequest request;
  *request.mutable_schema() = ToProto(*connection_, schema);
  request.set_name(request.schema().name());
  return CallAndConvert<pubsub_api::Schema>(
      *connection_, "/google.pubsub.v1.SchemaService/CommitSchema", request, kSendOnce);
}

absl::StatusOr<Schema> Admin::RollbackSchema(std::string_view name,
                                             std::string_view revision_id) const {
  pubsub_api::RollbackSchemaRequest request;
  request.set_name(FullName(*connection_, ResourceKind::kSchema, name));
  request.set_revision_id(std::string(revision_id));
  return CallAndConvert<pubsub_api::Schema>(
      *connection_, "/google.pubsub.v1.SchemaService/RollbackSchema", request, kSendOnce);
}

absl::Status Admin::DeleteSchemaRevision(std::string_view name,
                                         std::string_view revision_id) const {
  pubsub_api::DeleteSchemaRevisionRequest request;
  request.set_name(
      FullName(*connection_, ResourceKind::kSchema, name).append("@").append(revision_id));
  return CallForStatus(*connection_, "/google.pubsub.v1.SchemaService/DeleteSchemaRevision",
                       request, kSendOnce);
}

absl::Status Admin::ValidateSchema(const Schema& schema) const {
  pubsub_api::ValidateSchemaRequest request;
  request.set_parent(connection_->ProjectName());
  *request.mutable_schema() = ToProto(*connection_, schema);
  return CallForStatus(*connection_, "/google.pubsub.v1.SchemaService/ValidateSchema", request,
                       kSafeToRepeat);
}

absl::Status Admin::ValidateMessage(const Schema& schema, std::string_view data,
                                    Encoding encoding) const {
  pubsub_api::ValidateMessageRequest request;
  request.set_parent(connection_->ProjectName());
  if (schema.definition.empty()) {
    request.set_name(FullName(*connection_, ResourceKind::kSchema, schema.name));
  } else {
    *request.mutable_schema() = ToProto(*connection_, schema);
  }
  request.set_message(std::string(data));
  request.set_encoding(ToProto(encoding));
  return CallForStatus(*connection_, "/google.pubsub.v1.SchemaService/ValidateMessage", request,
                       kSafeToRepeat);
}

}  // namespace tidings::inline client_v1
