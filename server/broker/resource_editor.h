#pragma once

#include <optional>

#include "server/broker/catalog.h"
#include "server/broker/name_locks.h"
#include "server/broker/resource_edit.h"
#include "server/broker/topic_hosts.h"
#include "server/broker/vetting.h"

namespace tidings {

class Peers;

// Creates, changes and deletes resources of any kind: one change to a name at a time, made by the
// topic that owns it, and answered once it is durable and in effect. Thread-safe.
class ResourceEditor {
 public:
  // Gets the resource as clients see it.
  using Answer = Reply<absl::StatusOr<stored::Resource>>;

  // What to create. The editor gives it its id. Without a partition, it gets one of its own.
  struct Draft {
    stored::Resource resource;
    std::optional<SubscriptionId> snapshot_source;
  };

  ResourceEditor(Catalog& catalog, TopicHosts& hosts, TopicServices& services)
      : catalog_(catalog),
        hosts_(hosts),
        ids_(services.ids),
        locks_(std::make_shared<NameLocks>(services.runtime.MakeStrand())) {}

  // For a rehearsal: it checks as `real` does, but changes only `copy`, and makes no snapshots.
  ResourceEditor(const ResourceEditor& real, Catalog& copy)
      : catalog_(copy),
        hosts_(real.hosts_),
        ids_(real.ids_),
        locks_(real.locks_),
        vetters_(real.vetters_),
        rehearses_(true) {}

  Vetters& vetters() { return vetters_; }

  // Call it before any change.
  void SetPeers(Peers& peers) { peers_ = &peers; }

  // These require a checked name. If the record changes meanwhile, as through another broker, they
  // call `draft` or `edit` again.
  void Create(ResourceKind kind, const std::string& name,
              absl::AnyInvocable<absl::StatusOr<Draft>()> draft, Answer answer);
  void Update(ResourceKind kind, const std::string& name,
              absl::AnyInvocable<absl::Status(stored::Resource&)> edit, Answer answer);
  void Delete(ResourceKind kind, const std::string& name, Answer answer);

  void DeleteExpired(const std::string& name, std::uint64_t id);

  // The last step of those, on the broker that has the edit's topic. Requires that no other commit
  // for the name is under way there.
  void Commit(ResourceEdit edit, Answer answer);

 private:
  using Change = Callback<RecordPtr, Answer>;

  // Runs `change` in the name's turn, with its record or null. The turn lasts until the answer.
  void InTurn(const std::string& name, Answer answer, Change change);
  void Attempt(const std::string& name, const std::shared_ptr<Change>& change, int attempts_left,
               Answer answer);
  void Insert(ResourceKind kind, Draft draft, Answer answer);
  void Submit(ResourceEdit edit, Answer answer);

  Catalog& catalog_;
  TopicHosts& hosts_;
  IdPool& ids_;
  const std::shared_ptr<NameLocks> locks_;
  Vetters vetters_;
  Peers* peers_ = nullptr;
  const bool rehearses_ = false;
};

// An answer that responds with what `pick` makes of the resource.
template <typename Response, typename Pick>
ResourceEditor::Answer AnswerWith(Reply<absl::StatusOr<Response>> respond, Pick pick) {
  return [respond = std::move(respond),
          pick = std::move(pick)](const absl::StatusOr<stored::Resource>& resource) mutable {
    if (!resource.ok()) return respond(resource.status());
    respond(pick(*resource));
  };
}

}  // namespace tidings
