#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <mutex>

#include "server/broker/catalog.h"
#include "server/broker/schema_revisions.h"
#include "server/schema/compiled_schema.h"
#include "server/topic/consumer.h"
#include "server/topic/publication.h"

namespace tidings {

absl::StatusOr<std::shared_ptr<const CompiledSchema>> CompileSchema(pubsub::Schema::Type type,
                                                                    std::string_view definition);

// Requires a known encoding. `place` names the message in an error.
absl::Status ValidateData(const CompiledSchema& schema, pubsub::Encoding encoding,
                          std::string_view data, std::string_view place);

// Keeps messages that do not fit a topic's schema out of it, and says in the others' attributes
// which revision they fit. Thread-safe.
class SchemaGate {
 public:
  explicit SchemaGate(const Catalog& catalog) : catalog_(catalog) {}

  // Compiles a revision the first time that it is asked for.
  absl::StatusOr<std::shared_ptr<const CompiledSchema>> Compiled(const stored::Resource& schema,
                                                                 const Revision& revision);

  // Lets go of what is compiled for a schema, other than the revisions that it has now.
  void Prune(std::uint64_t schema_id);

  // Requires a topic with schema settings. One misfit fails all of the publication.
  absl::Status Admit(const stored::Resource& topic, Publication& publication);

  // Replaces the names of schemas and revisions that have been deleted since the publish.
  void MarkDeleted(std::span<SelectedRun> runs) const;

 private:
  const Catalog& catalog_;
  std::mutex mutex_;
  absl::btree_map<SchemaStamp, std::shared_ptr<const CompiledSchema>> compiled_;
};

}  // namespace tidings
