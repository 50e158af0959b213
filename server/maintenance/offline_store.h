#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/time.h"
#include "server/broker/catalog.h"
#include "server/maintenance/store_contents.h"
#include "storage/rocksdb/data_directory.h"

namespace tidings {

// A store that no broker serves, with calls that block.
class OfflineStore final : public StoreContents, private CatalogFollower {
 public:
  static absl::StatusOr<std::unique_ptr<OfflineStore>> Open(
      std::shared_ptr<const DataDirectory> directory);
  static absl::StatusOr<std::unique_ptr<OfflineStore>> Open(std::unique_ptr<Store> store);

  absl::StatusOr<std::vector<CatalogEntry>> ReadCatalog() override;
  absl::StatusOr<std::uint64_t> ReadIdCeiling() override { return ReserveIds(0, 0); }
  absl::Status VisitState(PartitionId id,
                          absl::FunctionRef<absl::Status(StateEntry)> visit) override;
  absl::Status VisitLog(PartitionId id, absl::FunctionRef<absl::Status(LogRecord)> visit) override;

  // As those of Store and Partition.
  absl::Status CheckRoom() const { return store_->CheckRoom(); }
  absl::Status Write(PartitionId id, Commit commit);
  absl::StatusOr<std::uint64_t> ReserveIds(std::uint64_t count, std::uint64_t at_least);

  // Gives an id that is far above `highest_known`, as will all later ones be.
  absl::StatusOr<std::uint64_t> IdFarAbove(std::uint64_t highest_known);

  // Parts this store from the one that it is a copy of, as that was at `copied`, and which may have
  // gone on since: no id of that one will be given out again, and none of its ack ids will work.
  absl::Status StartAfresh(WallTime copied, std::uint64_t highest_known_id);

 private:
  OfflineStore() = default;

  void Reset(std::span<const CatalogEntry> entries) override;
  void Apply(std::span<const CatalogEntry> changes) override;

  absl::StatusOr<std::unique_ptr<Partition>> OpenPartition(PartitionId id);
  absl::Status VoidAckIds(PartitionId id, const Catalog& catalog, LeaseId fresh);

  std::mutex mutex_;
  std::map<std::string, CatalogEntry> catalog_;
  std::unique_ptr<Store> store_;
};

}  // namespace tidings
