#include "server/broker/resource_editor.h"

#include <spdlog/spdlog.h>

#include "server/broker/peers.h"
#include "server/resource/limits.h"
#include "server/topic/topic.h"

namespace tidings {
namespace {

// Of each of the kinds that are in no project.
constexpr std::size_t kMaxPerBroker = 10'000;

bool IsInProject(ResourceKind kind) {
  return kind != ResourceKind::kAccount && kind != ResourceKind::kProject &&
         kind != ResourceKind::kBroker;
}

std::size_t LimitPerProject(ResourceKind kind) {
  if (!IsInProject(kind)) return kMaxPerBroker;
  if (kind == ResourceKind::kTopic) return kMaxTopicsPerProject;
  if (kind == ResourceKind::kSchema) return kMaxSchemasPerProject;
  return kind == ResourceKind::kSubscription ? kMaxSubscriptionsPerProject
                                             : kMaxSnapshotsPerProject;
}

ResourceEdit ErasureOf(const CatalogRecord& record) {
  return {record.resource, record.version, /*erases=*/true};
}

}  // namespace

void ResourceEditor::Create(ResourceKind kind, const std::string& name,
                            absl::AnyInvocable<absl::StatusOr<Draft>()> draft, Answer answer) {
  InTurn(
      name, std::move(answer),
      [this, kind, name, draft = std::move(draft)](const RecordPtr& record, Answer answer) mutable {
        if (record) {
          return answer(AlreadyExists("{} {} already exists; use it, or choose another name",
                                      NounOf(kind), Quoted(name)));
        }
        absl::StatusOr<Draft> drafted = draft();
        if (!drafted.ok()) return answer(drafted.status());
        vetters_.Run(catalog_, {}, std::move(drafted->resource),
                     [this, kind, source = drafted->snapshot_source,
                      answer = std::move(answer)](absl::StatusOr<stored::Resource> vetted) mutable {
                       if (!vetted.ok()) return answer(vetted.status());
                       Insert(kind, {*std::move(vetted), source}, std::move(answer));
                     });
      });
}

void ResourceEditor::Insert(ResourceKind kind, Draft draft, Answer answer) {
  const std::string name(NameOf(draft.resource));
  if (absl::Status room = catalog_.CheckRoom(); !room.ok()) return answer(std::move(room));
  if (!catalog_.Claim(name, LimitPerProject(kind))) {
    if (!IsInProject(kind))
      return answer(ResourceExhausted("the broker keeps policies for {} {}s, the most it may",
                                      kMaxPerBroker, NounOf(kind)));
    return answer(
        ResourceExhausted("{} has {} {}s, the most it may; delete one, or use another project",
                          Quoted(ProjectOf(name)), LimitPerProject(kind), NounOf(kind)));
  }
  const bool is_subscription = draft.resource.has_subscription();
  auto submit = [this, draft = std::move(draft),
                 answer = std::move(answer)](const absl::Status& renewed) mutable {
    const std::optional<std::uint64_t> id = renewed.ok() ? ids_.Take(1) : std::nullopt;
    if (!id) return;  // Dropping the answer says that storage is at fault.
    draft.resource.set_id(*id);
    if (draft.resource.partition() == 0) draft.resource.set_partition(*id);
    Submit({.resource = std::move(draft.resource), .snapshot_source = draft.snapshot_source},
           std::move(answer));
  };
  // A redrive needs a subscription's id to be above those of all older messages, on any broker.
  peers_ != nullptr&& is_subscription ? ids_.Renew(std::move(submit)) : submit(absl::OkStatus());
}

void ResourceEditor::Update(ResourceKind kind, const std::string& name,
                            absl::AnyInvocable<absl::Status(stored::Resource&)> edit,
                            Answer answer) {
  InTurn(
      name, std::move(answer),
      [this, kind, name, edit = std::move(edit)](const RecordPtr& record, Answer answer) mutable {
        if (!record) return answer(NoSuchResource(kind, name));
        stored::Resource resource = record->resource;
        if (absl::Status status = edit(resource); !status.ok()) return answer(std::move(status));
        constexpr std::size_t kAlwaysAllowedGrowth = 1 << 10;
        if (resource.ByteSizeLong() > record->resource.ByteSizeLong() + kAlwaysAllowedGrowth) {
          if (absl::Status room = catalog_.CheckRoom(); !room.ok()) return answer(std::move(room));
        }
        vetters_.Run(catalog_, record->resource, std::move(resource),
                     [this, version = record->version,
                      answer = std::move(answer)](absl::StatusOr<stored::Resource> vetted) mutable {
                       if (!vetted.ok()) return answer(vetted.status());
                       Submit({*std::move(vetted), version}, std::move(answer));
                     });
      });
}

void ResourceEditor::Delete(ResourceKind kind, const std::string& name, Answer answer) {
  InTurn(name, std::move(answer), [this, kind, name](const RecordPtr& record, Answer answer) {
    if (!record) return answer(NoSuchResource(kind, name));
    Submit(ErasureOf(*record), std::move(answer));
  });
}

void ResourceEditor::DeleteExpired(const std::string& name, std::uint64_t id) {
  const auto log = [name](const absl::StatusOr<stored::Resource>& deleted) {
    if (deleted.ok()) spdlog::info("{} has expired, and is deleted", Quoted(name));
  };
  InTurn(name, log, [this, id](const RecordPtr& record, Answer answer) {
    if (record && record->resource.id() == id) Submit(ErasureOf(*record), std::move(answer));
  });
}

void ResourceEditor::InTurn(const std::string& name, Answer answer, Change change) {
  constexpr int kAttempts = 100;
  locks_->Lock(name, [this, name, answer = std::move(answer),
                      change = std::move(change)](NameLocks::Turn turn) mutable {
    auto finish = [this, turn = std::move(turn),
                   answer = std::move(answer)](absl::StatusOr<stored::Resource> result) mutable {
      if (result.ok()) result = catalog_.Shown(*std::move(result));
      answer(std::move(result));
    };
    Attempt(name, std::make_shared<Change>(std::move(change)), kAttempts, std::move(finish));
  });
}

void ResourceEditor::Attempt(const std::string& name, const std::shared_ptr<Change>& change,
                             int attempts_left, Answer answer) {
  (*change)(catalog_.Find(name), [this, name, change, attempts_left, answer = std::move(answer)](
                                     absl::StatusOr<stored::Resource> result) mutable {
    catalog_.Unclaim(name);
    if (result.status() != StaleEdit() || attempts_left == 1) return answer(std::move(result));
    Attempt(name, change, attempts_left - 1, std::move(answer));
  });
}

void ResourceEditor::Submit(ResourceEdit edit, Answer answer) {
  if (peers_ != nullptr) return peers_->Edit(std::move(edit), std::move(answer));
  if (!rehearses_) return Commit(std::move(edit), std::move(answer));
  CatalogEntry entry{NameOf(edit.resource)};
  if (!edit.erases) entry.value = edit.resource.SerializeAsString();
  catalog_.Apply({&entry, 1});
  answer(std::move(edit.resource));
}

void ResourceEditor::Commit(ResourceEdit edit, Answer answer) {
  const PartitionId partition = edit.partition();
  hosts_.Run(
      partition, [this, edit = std::move(edit), answer = std::move(answer)](Topic& topic) mutable {
        auto& [resource, version, erases, snapshot_source] = edit;
        // Even a change that was answered UNAVAILABLE may turn out to have happened.
        const RecordPtr record = catalog_.Find(NameOf(resource));
        if (version != (record ? record->version : CatalogVersion::kAbsent))
          return answer(StaleEdit());
        if (snapshot_source)
          return topic.CreateSnapshot(std::move(resource), *snapshot_source, std::move(answer));
        if (erases) topic.Erase(resource, version);
        const absl::Status status = erases ? absl::OkStatus() : topic.Put(resource, version);
        topic.journal().ReplyAfterCommit(
            std::move(answer),
            status.ok() ? absl::StatusOr<stored::Resource>(std::move(resource)) : status);
      });
}

}  // namespace tidings
