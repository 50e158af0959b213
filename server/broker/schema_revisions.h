// Finding revisions in a stored schema, and how a topic's settings hold on to them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/status.h"
#include "server/resource/pubsub.h"
#include "tidings/stored.pb.h"

namespace tidings {

inline constexpr const char* kDeletedSchema = "_deleted-schema_";
inline constexpr const char* kDeletedRevision = "_deleted-schema-revision_";

using Revision = stored::Schema::Revision;

// A schema's name, and the revision after its "@", if it has one.
struct RevisionName {
  std::string schema;
  std::string revision;
};

absl::StatusOr<RevisionName> ParseRevisionName(std::string_view name, std::string_view field);

// An empty id stands for the newest.
absl::StatusOr<const Revision*> FindRevision(const stored::Schema& schema, const std::string& id);

// `name` is what the response calls it.
pubsub::Schema ShownRevision(const stored::Schema& schema, const Revision& revision,
                             std::string name, bool with_definition);

// Ties `settings` to this very schema, and their bounds to places in its history.
absl::StatusOr<stored::SchemaBinding> BindSchema(const pubsub::SchemaSettings& settings,
                                                 const stored::Resource& schema);

// The revisions that are left within a binding's bounds, oldest first.
std::span<const Revision* const> RevisionsWithin(const stored::SchemaBinding& binding,
                                                 const stored::Schema& schema);

// Brings a topic's settings up to date. `schema` is null if it is deleted.
void ShowSchemaSettings(const stored::SchemaBinding& binding, const stored::Schema* schema,
                        pubsub::SchemaSettings& settings);

}  // namespace tidings
