#include "server/maintenance/store_copy.h"

#include <absl/hash/hash.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <map>
#include <utility>

#include "core/byte_size.h"
#include "server/keys/vault.h"

namespace tidings {
namespace {

constexpr std::size_t kBytesPerCommit = 4 * kMiB;
constexpr std::size_t kBytesBesideEntry = 100;  // So that a commit of tiny entries is bounded too.
constexpr std::chrono::seconds kProgressInterval{10};

// Every partition that is in use, with its entries in the catalog. A partition is erased in the
// commit that takes the last of those.
struct Inventory {
  std::map<PartitionId, std::vector<CatalogEntry>> partitions{{Vault::kPartition, {}}};
  CopySummary summary;
};

absl::StatusOr<Inventory> TakeInventory(StoreContents& store) {
  TIDINGS_ASSIGN_OR_RETURN(std::vector<CatalogEntry> catalog, store.ReadCatalog());
  Inventory inventory;
  CopySummary& summary = inventory.summary;
  for (CatalogEntry& entry : catalog) {
    stored::Resource resource;
    if (!resource.ParseFromString(entry.value.value_or("")))
      return DataLoss("the record of {} is malformed", Quoted(entry.key));
    ++(resource.has_topic()          ? summary.topics
       : resource.has_subscription() ? summary.subscriptions
                                     : summary.other_resources);
    inventory.partitions[PartitionId{resource.partition()}].push_back(std::move(entry));
  }
  return inventory;
}

// Stands for a sequence of entries, within this process.
class Fingerprint {
 public:
  void Add(const CatalogEntry& entry) { hash_ = absl::HashOf(hash_, entry.key, entry.value); }
  void Add(const StateEntry& entry) { hash_ = absl::HashOf(hash_, entry.key, entry.value); }
  void Add(const LogRecord& record) {
    hash_ = absl::HashOf(hash_, record.key, record.parts.front().view());
  }

  friend bool operator==(Fingerprint, Fingerprint) = default;

 private:
  std::size_t hash_ = 0;
};

// Shows `visitor` all that belongs to a partition, and returns the fingerprint of that.
template <typename Visitor>
absl::StatusOr<Fingerprint> WalkPartition(StoreContents& store, PartitionId id,
                                          const std::vector<CatalogEntry>& catalog,
                                          Visitor visitor) {
  Fingerprint fingerprint;
  const auto visit = [&](auto&& entry) {
    fingerprint.Add(entry);
    return visitor(std::forward<decltype(entry)>(entry));
  };
  for (const CatalogEntry& entry : catalog) TIDINGS_RETURN_IF_ERROR(visit(entry));
  TIDINGS_RETURN_IF_ERROR(store.VisitState(id, visit));
  TIDINGS_RETURN_IF_ERROR(store.VisitLog(id, visit));
  return fingerprint;
}

// Gathers entries into commits. Those of the catalog come first, so EraseCopy() finds every
// partition that has been written to.
class CopyWriter {
 public:
  CopyWriter(OfflineStore& target, CopySummary& summary) : target_(target), summary_(summary) {}

  absl::Status Add(PartitionId id, CatalogEntry entry) {
    const std::size_t bytes = entry.key.size() + entry.value.value_or("").size();
    commit_.catalog_changes.push_back({std::move(entry.key), std::move(entry.value)});
    return Count(id, bytes);
  }

  absl::Status Add(PartitionId id, StateEntry entry) {
    const std::size_t bytes = entry.key.size() + entry.value.size();
    commit_.state_changes.push_back({std::move(entry.key), std::move(entry.value)});
    return Count(id, bytes);
  }

  absl::Status Add(PartitionId id, LogRecord record) {
    const std::size_t bytes = record.parts.front().size();
    commit_.log_appends.push_back(std::move(record));
    ++summary_.batches;
    return Count(id, bytes);
  }

  absl::Status Flush(PartitionId id) {
    if (commit_.empty()) return absl::OkStatus();
    if (!target_.CheckRoom().ok())
      return ResourceExhausted("the target has no room left; make some, and run this again");
    gathered_bytes_ = 0;
    TIDINGS_RETURN_IF_ERROR(target_.Write(id, std::exchange(commit_, {})));
    if (const auto now = std::chrono::steady_clock::now(); now - last_report_ > kProgressInterval) {
      spdlog::info("Copied {} so far", ByteSizeText(summary_.bytes));
      last_report_ = now;
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Count(PartitionId id, std::size_t bytes) {
    summary_.bytes += bytes;
    gathered_bytes_ += bytes + kBytesBesideEntry;
    return gathered_bytes_ < kBytesPerCommit ? absl::OkStatus() : Flush(id);
  }

  OfflineStore& target_;
  CopySummary& summary_;
  Commit commit_;
  std::size_t gathered_bytes_ = 0;
  std::chrono::steady_clock::time_point last_report_ = std::chrono::steady_clock::now();
};

using Fingerprints = std::map<PartitionId, Fingerprint>;

absl::Status VerifyCopy(StoreContents& target, const Fingerprints& expected,
                        std::uint64_t id_ceiling) {
  TIDINGS_ASSIGN_OR_RETURN(Inventory inventory, TakeInventory(target));
  Fingerprints found;
  for (const auto& [id, catalog] : inventory.partitions) {
    TIDINGS_ASSIGN_OR_RETURN(found[id], WalkPartition(target, id, catalog, [](const auto&) {
                               return absl::OkStatus();
                             }));
  }
  TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t found_ceiling, target.ReadIdCeiling());
  if (found == expected && found_ceiling >= id_ceiling) return absl::OkStatus();
  return DataLoss("the target does not read back as it was written; check it, and run this again");
}

}  // namespace

absl::StatusOr<bool> IsEmpty(StoreContents& store) {
  TIDINGS_ASSIGN_OR_RETURN(const std::vector<CatalogEntry> catalog, store.ReadCatalog());
  bool is_empty = catalog.empty();
  TIDINGS_RETURN_IF_ERROR(store.VisitState(Vault::kPartition, [&](const StateEntry&) {
    is_empty = false;
    return absl::OkStatus();
  }));
  return is_empty;
}

absl::StatusOr<CopySummary> CopyStore(StoreContents& source, OfflineStore& target) {
  TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t id_ceiling, source.ReadIdCeiling());
  TIDINGS_ASSIGN_OR_RETURN(Inventory inventory, TakeInventory(source));
  TIDINGS_RETURN_IF_ERROR(target.ReserveIds(1, id_ceiling).status());

  CopyWriter writer(target, inventory.summary);
  Fingerprints written;
  for (auto& partition : inventory.partitions) {
    const PartitionId id = partition.first;
    const auto write = [&](auto entry) { return writer.Add(id, std::move(entry)); };
    TIDINGS_ASSIGN_OR_RETURN(written[id], WalkPartition(source, id, partition.second, write));
    TIDINGS_RETURN_IF_ERROR(writer.Flush(id));
  }
  spdlog::info("Copied {}; reading it back", ByteSizeText(inventory.summary.bytes));
  TIDINGS_RETURN_IF_ERROR(VerifyCopy(target, written, id_ceiling));

  // A broker reserves ids before it does anything else.
  TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t id_ceiling_now, source.ReadIdCeiling());
  if (id_ceiling_now == id_ceiling) return inventory.summary;
  return Aborted("a broker has started on the source meanwhile; stop it, and run this again");
}

absl::Status EraseCopy(OfflineStore& target) {
  TIDINGS_ASSIGN_OR_RETURN(Inventory inventory, TakeInventory(target));
  for (auto& [id, catalog] : inventory.partitions) {
    for (CatalogEntry& entry : catalog) entry.value.reset();
    TIDINGS_RETURN_IF_ERROR(
        target.Write(id, {.erase_partition = true, .catalog_changes = std::move(catalog)}));
  }
  return absl::OkStatus();
}

}  // namespace tidings
