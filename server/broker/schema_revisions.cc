#include "server/broker/schema_revisions.h"

#include <algorithm>

#include "server/resource/names.h"

namespace tidings {

absl::StatusOr<RevisionName> ParseRevisionName(std::string_view name, std::string_view field) {
  const std::size_t at = name.find('@', name.rfind('/') + 1);
  TIDINGS_RETURN_IF_ERROR(CheckName(ResourceKind::kSchema, name.substr(0, at), field));
  if (at == name.size() - 1)
    return InvalidArgument("{} ends in @; add a revision id, or leave the @ out", field);
  return RevisionName{std::string(name.substr(0, at)),
                      std::string(at == std::string_view::npos ? "" : name.substr(at + 1))};
}

absl::StatusOr<const Revision*> FindRevision(const stored::Schema& schema, const std::string& id) {
  if (id.empty()) return &*schema.revisions().rbegin();
  for (const Revision& revision : schema.revisions()) {
    if (revision.id() == id) return &revision;
  }
  return NotFound("schema {} has no revision {}; list its revisions", Quoted(schema.name()),
                  Quoted(id));
}

pubsub::Schema ShownRevision(const stored::Schema& schema, const Revision& revision,
                             std::string name, bool with_definition) {
  pubsub::Schema shown;
  shown.set_name(std::move(name));
  shown.set_type(schema.type());
  if (with_definition) shown.set_definition(revision.definition());
  shown.set_revision_id(revision.id());
  *shown.mutable_revision_create_time() = revision.create_time();
  return shown;
}

absl::StatusOr<stored::SchemaBinding> BindSchema(const pubsub::SchemaSettings& settings,
                                                 const stored::Resource& schema) {
  stored::SchemaBinding binding;
  binding.set_schema(schema.id());
  TIDINGS_ASSIGN_OR_RETURN(const Revision* first,
                           FindRevision(schema.schema(), settings.first_revision_id()));
  TIDINGS_ASSIGN_OR_RETURN(const Revision* last,
                           FindRevision(schema.schema(), settings.last_revision_id()));
  if (!settings.first_revision_id().empty()) binding.set_first_serial(first->serial());
  if (!settings.last_revision_id().empty()) binding.set_last_serial(last->serial());
  if (binding.first_serial() > last->serial()) {
    return InvalidArgument(
        "schema_settings.first_revision_id is newer than last_revision_id; swap them");
  }
  return binding;
}

std::span<const Revision* const> RevisionsWithin(const stored::SchemaBinding& binding,
                                                 const stored::Schema& schema) {
  const std::span<const Revision* const> all(schema.revisions().data(),
                                             static_cast<std::size_t>(schema.revisions_size()));
  const auto begin = std::ranges::lower_bound(all, binding.first_serial(), {}, &Revision::serial);
  const auto end = binding.has_last_serial()
                       ? std::ranges::upper_bound(all, binding.last_serial(), {}, &Revision::serial)
                       : all.end();
  return {begin, end};
}

void ShowSchemaSettings(const stored::SchemaBinding& binding, const stored::Schema* schema,
                        pubsub::SchemaSettings& settings) {
  if (schema == nullptr) return settings.set_schema(kDeletedSchema);
  const auto revisions = RevisionsWithin(binding, *schema);
  if (binding.has_first_serial())
    settings.set_first_revision_id(revisions.empty() ? kDeletedRevision : revisions.front()->id());
  if (binding.has_last_serial())
    settings.set_last_revision_id(revisions.empty() ? kDeletedRevision : revisions.back()->id());
}

}  // namespace tidings
