#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string>

#include "storage/store.h"

namespace tidings {

// Decides which commits an engine inside this process may apply, and numbers them: it holds the
// partitions' fences, the catalog's versions and the reserved ids. Not thread-safe.
class CommitGate {
 public:
  struct Fence {
    PartitionId partition;
    std::uint64_t epoch;
  };

  // Starts over from what the engine holds. Every fence lapses.
  void Reset(std::span<const CatalogEntry> catalog, std::uint64_t last_commit,
             std::uint64_t id_ceiling);

  // Makes the partition's earlier fence lapse.
  Fence Open(PartitionId partition);
  void Close(Fence fence);

  // On success the commit has the number last_commit(), and its catalog changes hold their new
  // versions. On failure the fence lapses.
  absl::Status Admit(Fence fence, Commit& commit);

  // Returns the first id. Counts as a commit.
  std::uint64_t ReserveIds(std::uint64_t count, std::uint64_t at_least);

  std::uint64_t last_commit() const { return last_commit_; }
  std::uint64_t id_ceiling() const { return id_ceiling_; }

 private:
  bool Holds(Fence fence) const;

  absl::flat_hash_map<PartitionId, std::uint64_t> epochs_;
  absl::flat_hash_map<std::string, CatalogVersion> versions_;
  std::uint64_t last_epoch_ = 0;
  std::uint64_t last_commit_ = 0;
  std::uint64_t id_ceiling_ = 0;
};

}  // namespace tidings
