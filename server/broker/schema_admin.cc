#include "server/broker/schema_admin.h"

#include "server/resource/limits.h"
#include "server/resource/timestamps.h"

namespace tidings {
namespace {

pubsub::Schema NewestOf(const stored::Resource& resource) {
  const stored::Schema& schema = resource.schema();
  return ShownRevision(schema, *schema.revisions().rbegin(), schema.name(),
                       /*with_definition=*/true);
}

}  // namespace

void SchemaAdmin::CreateSchema(const pubsub::CreateSchemaRequest& request, Respond respond) {
  const std::string name =
      CollectionPrefix(ResourceKind::kSchema, request.parent()) + request.schema_id();
  ResourceEditor::Draft draft;
  const absl::Status status = [&]() -> absl::Status {
    TIDINGS_RETURN_IF_ERROR(CheckProject(request.parent()));
    TIDINGS_RETURN_IF_ERROR(CheckName(ResourceKind::kSchema, name, "schema_id"));
    TIDINGS_ASSIGN_OR_RETURN(const auto compiled,
                             CompileSchema(request.schema().type(), request.schema().definition()));
    draft.resource.mutable_schema()->set_name(name);
    draft.resource.mutable_schema()->set_type(request.schema().type());
    return AddRevision(draft.resource, *compiled, request.schema().definition());
  }();
  if (!status.ok()) return respond(status);
  editor_.Create(
      ResourceKind::kSchema, name, [draft = std::move(draft)] { return draft; },
      AnswerWith(std::move(respond), NewestOf));
}

void SchemaAdmin::CommitSchema(const pubsub::CommitSchemaRequest& request, Respond respond) {
  if (absl::Status syntax = CheckName(ResourceKind::kSchema, request.name(), "name"); !syntax.ok())
    return respond(std::move(syntax));
  auto compiled = CompileSchema(request.schema().type(), request.schema().definition());
  if (!compiled.ok()) return respond(compiled.status());
  auto edit = [this, compiled = *std::move(compiled),
               definition = request.schema().definition()](stored::Resource& resource) {
    return AddRevision(resource, *compiled, definition);
  };
  editor_.Update(ResourceKind::kSchema, request.name(), std::move(edit),
                 AnswerWith(std::move(respond), NewestOf));
}

void SchemaAdmin::RollbackSchema(const pubsub::RollbackSchemaRequest& request, Respond respond) {
  if (absl::Status syntax = CheckName(ResourceKind::kSchema, request.name(), "name"); !syntax.ok())
    return respond(std::move(syntax));
  if (request.revision_id().empty())
    return respond(InvalidArgument("revision_id is missing; name the revision to go back to"));
  auto edit = [this, id = request.revision_id()](stored::Resource& resource) -> absl::Status {
    TIDINGS_ASSIGN_OR_RETURN(const Revision* revision, FindRevision(resource.schema(), id));
    if (revision->serial() == resource.schema().revisions().rbegin()->serial()) {
      return InvalidArgument("revision {} is the newest already; name an earlier one", Quoted(id));
    }
    TIDINGS_ASSIGN_OR_RETURN(const auto compiled, gate_.Compiled(resource, *revision));
    return AddRevision(resource, *compiled, revision->definition());
  };
  editor_.Update(ResourceKind::kSchema, request.name(), std::move(edit),
                 AnswerWith(std::move(respond), NewestOf));
}

void SchemaAdmin::DeleteSchemaRevision(const pubsub::DeleteSchemaRevisionRequest& request,
                                       Respond respond) {
  const absl::StatusOr<RevisionName> name = ParseRevisionName(request.name(), "name");
  if (!name.ok()) return respond(name.status());
  if (name->revision.empty())
    return respond(InvalidArgument("name has no revision; use the form SCHEMA@REVISION"));
  const auto deleted = std::make_shared<pubsub::Schema>();
  auto edit = [deleted, id = name->revision,
               full_name = request.name()](stored::Resource& resource) -> absl::Status {
    TIDINGS_ASSIGN_OR_RETURN(const Revision* revision, FindRevision(resource.schema(), id));
    auto& revisions = *resource.mutable_schema()->mutable_revisions();
    if (revisions.size() == 1)
      return FailedPrecondition("that is the schema's only revision; delete the schema instead");
    *deleted = ShownRevision(resource.schema(), *revision, full_name, /*with_definition=*/true);
    revisions.erase(std::ranges::find(revisions, id, &Revision::id));
    return absl::OkStatus();
  };
  editor_.Update(ResourceKind::kSchema, name->schema, std::move(edit),
                 AnswerWith(std::move(respond), [this, deleted](const stored::Resource& resource) {
                   gate_.Prune(resource.id());
                   return *deleted;
                 }));
}

void SchemaAdmin::DeleteSchema(const pubsub::DeleteSchemaRequest& request,
                               Reply<absl::StatusOr<google::protobuf::Empty>> respond) {
  if (absl::Status syntax = CheckName(ResourceKind::kSchema, request.name(), "name"); !syntax.ok())
    return respond(std::move(syntax));
  editor_.Delete(ResourceKind::kSchema, request.name(),
                 AnswerWith(std::move(respond), [this](const stored::Resource& resource) {
                   gate_.Prune(resource.id());
                   return google::protobuf::Empty();
                 }));
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the method table binds members.
absl::StatusOr<pubsub::ValidateSchemaResponse> SchemaAdmin::ValidateSchema(
    const pubsub::ValidateSchemaRequest& request) const {
  TIDINGS_RETURN_IF_ERROR(CheckProject(request.parent()));
  TIDINGS_RETURN_IF_ERROR(
      CompileSchema(request.schema().type(), request.schema().definition()).status());
  return pubsub::ValidateSchemaResponse();
}

absl::StatusOr<pubsub::ValidateMessageResponse> SchemaAdmin::ValidateMessage(
    const pubsub::ValidateMessageRequest& request) const {
  TIDINGS_RETURN_IF_ERROR(CheckProject(request.parent()));
  if (request.encoding() != pubsub::JSON && request.encoding() != pubsub::BINARY) {
    return InvalidArgument("encoding is missing; use JSON or BINARY");
  }
  if (!request.has_name() && !request.has_schema())
    return InvalidArgument("the request has no schema; set name or schema");
  TIDINGS_ASSIGN_OR_RETURN(
      const auto compiled,
      request.has_name() ? CompiledByName(request.name())
                         : CompileSchema(request.schema().type(), request.schema().definition()));
  TIDINGS_RETURN_IF_ERROR(
      ValidateData(*compiled, request.encoding(), request.message(), "the message"));
  return pubsub::ValidateMessageResponse();
}

absl::StatusOr<std::shared_ptr<const CompiledSchema>> SchemaAdmin::CompiledByName(
    const std::string& name) const {
  TIDINGS_ASSIGN_OR_RETURN(const RevisionName parts, ParseRevisionName(name, "name"));
  TIDINGS_ASSIGN_OR_RETURN(const RecordPtr record,
                           catalog_.Get(ResourceKind::kSchema, parts.schema, "name"));
  TIDINGS_ASSIGN_OR_RETURN(const Revision* revision,
                           FindRevision(record->resource.schema(), parts.revision));
  return gate_.Compiled(record->resource, *revision);
}

absl::Status SchemaAdmin::AddRevision(stored::Resource& resource, const CompiledSchema& compiled,
                                      const std::string& definition) const {
  stored::Schema& schema = *resource.mutable_schema();
  for (const Revision& earlier : schema.revisions()) {
    TIDINGS_ASSIGN_OR_RETURN(const auto compiled_earlier, gate_.Compiled(resource, earlier));
    if (const absl::Status status = compiled.CheckCompatibleWith(*compiled_earlier); !status.ok()) {
      return FailedPrecondition("the definition is not compatible with revision {}: {}",
                                earlier.id(), MessageOf(status));
    }
  }
  if (std::cmp_greater_equal(schema.revisions_size(), kMaxRevisionsPerSchema)) {
    return ResourceExhausted("the schema has {} revisions, the most it may; delete one first",
                             kMaxRevisionsPerSchema);
  }
  std::string id;
  while (id.empty() || FindRevision(schema, id).ok())
    id = fmt::format("{:08x}", runtime_.RandomBits() >> 32);
  schema.set_last_serial(schema.last_serial() + 1);
  Revision& revision = *schema.add_revisions();
  revision.set_serial(schema.last_serial());
  revision.set_id(id);
  revision.set_definition(definition);
  *revision.mutable_create_time() = ToTimestamp(runtime_.now().wall);
  return absl::OkStatus();
}

}  // namespace tidings
