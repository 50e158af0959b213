#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "storage/rocksdb/sizes.h"
#include "storage/store.h"

namespace rocksdb {
class ColumnFamilyHandle;
class WriteBatch;
}  // namespace rocksdb

namespace tidings {

class DamageWatch;
class ErasedRecords;
class Instance;

// A commit that the gate has admitted, with what the store as a whole must remember of it.
struct NumberedCommit {
  PartitionId partition{};
  Commit commit;
  std::uint64_t number = 0;      // 0 if there is nothing to write.
  std::uint64_t id_ceiling = 0;  // 0 if unchanged.
};

// When to copy the live records out of files that also hold erased ones.
struct ReclaimTerms {
  double tolerated_garbage = 0.5;  // As a share of those files.
  std::uint64_t room_bytes = std::numeric_limits<std::uint64_t>::max();  // For the copies.
};

// The store's contents in RocksDB. Every call blocks. Thread-safe, but for one writer.
class Database {
 public:
  // Refuses, discarding nothing, if the files lack a commit up to the one numbered `confirmed`.
  // With 0, it creates the database if there is none.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::filesystem::path& path,
                                                        std::uint64_t confirmed,
                                                        const DatabaseSizes& sizes = {});
  ~Database();

  Instance& instance() const { return *instance_; }

  // Writes atomically, without syncing.
  absl::Status Write(std::span<const NumberedCommit> commits);

  // Makes all earlier writes durable. May run beside a write.
  absl::Status Sync();

  absl::StatusOr<std::uint64_t> ReadLastCommit() const;
  absl::StatusOr<std::uint64_t> ReadIdCeiling() const;
  absl::StatusOr<std::vector<CatalogEntry>> ReadCatalog() const;
  absl::StatusOr<std::vector<LogRecord>> ReadLog(PartitionId partition, SequenceRange keys,
                                                 std::size_t byte_limit) const;
  absl::StatusOr<std::vector<StateEntry>> ReadState(PartitionId partition, const KeyRange& keys,
                                                    std::size_t byte_limit) const;
  absl::StatusOr<std::vector<StateEntry>> FindState(PartitionId partition,
                                                    std::span<const std::string> keys) const;

  // Moves what the write-ahead log holds into table files.
  absl::Status Flush();

  // Gives the space of erased data back to the file system, which an erasure alone does not.
  // Returns whether another call would give back more.
  absl::StatusOr<bool> Reclaim(const ReclaimTerms& terms = {});

  // Call it now and then, from one thread. RocksDB would try such a compaction for ever, and hold
  // up writes for it.
  void StopCompactingIfDamaged();

  // Makes it count as the store with this identity, as a copy of that one.
  absl::Status SetIdentity(std::uint64_t identity);

  // Makes a Reclaim() under way, and any later one, give up.
  void CancelReclaim() { reclaim_cancelled_ = true; }

 private:
  Database(std::unique_ptr<Instance> instance, std::shared_ptr<DamageWatch> damage_watch,
           std::shared_ptr<ErasedRecords> erased);

  absl::Status ChooseIdentity();
  absl::Status AddToBatch(const NumberedCommit& numbered);
  absl::Status EraseRange(rocksdb::ColumnFamilyHandle* family, const KeyRange& keys);

  const std::unique_ptr<Instance> instance_;
  const std::shared_ptr<DamageWatch> damage_watch_;
  const std::shared_ptr<ErasedRecords> erased_;
  bool is_compacting_ = true;
  std::unique_ptr<rocksdb::WriteBatch> batch_;  // Kept for its buffer.
  std::atomic<std::uint64_t> last_commit_ = 0;
  std::atomic<int> unflushed_range_erasures_ = 0;
  std::atomic<bool> reclaim_cancelled_ = false;
};

}  // namespace tidings
