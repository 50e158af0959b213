#include "storage/commit_gate.h"

namespace tidings {

void CommitGate::Reset(std::span<const CatalogEntry> catalog, std::uint64_t last_commit,
                       std::uint64_t id_ceiling) {
  epochs_.clear();
  versions_.clear();
  for (const CatalogEntry& entry : catalog) versions_[entry.key] = entry.version;
  last_commit_ = last_commit;
  id_ceiling_ = id_ceiling;
}

CommitGate::Fence CommitGate::Open(PartitionId partition) {
  return {partition, epochs_[partition] = ++last_epoch_};
}

void CommitGate::Close(Fence fence) {
  if (Holds(fence)) epochs_.erase(fence.partition);
}

absl::Status CommitGate::Admit(Fence fence, Commit& commit) {
  if (!Holds(fence)) return Unavailable("the topic is being loaded again; retry the call");
  for (const CatalogEntry& change : commit.catalog_changes) {
    const auto found = versions_.find(change.key);
    if (change.version != (found == versions_.end() ? CatalogVersion::kAbsent : found->second)) {
      Close(fence);
      return Aborted("{} was changed by another call; retry", Quoted(change.key));
    }
  }
  if (!commit.empty()) ++last_commit_;
  for (CatalogEntry& change : commit.catalog_changes) {
    if (change.value) {
      change.version = versions_[change.key] = CatalogVersion{last_commit_};
    } else {
      change.version = CatalogVersion::kAbsent;
      versions_.erase(change.key);
    }
  }
  return absl::OkStatus();
}

std::uint64_t CommitGate::ReserveIds(std::uint64_t count, std::uint64_t at_least) {
  const std::uint64_t first = std::max(id_ceiling_, at_least);
  id_ceiling_ = first + count;
  ++last_commit_;
  return first;
}

bool CommitGate::Holds(Fence fence) const {
  const auto found = epochs_.find(fence.partition);
  return found != epochs_.end() && found->second == fence.epoch;
}

}  // namespace tidings
