#include "storage/rocksdb/database.h"

#include <rocksdb/write_batch.h>
#include <spdlog/spdlog.h>

#include <random>

#include "storage/rocksdb/damage_watch.h"
#include "storage/rocksdb/erased_records.h"
#include "storage/rocksdb/instance.h"
#include "storage/rocksdb/keys.h"
#include "storage/rocksdb/options.h"

namespace tidings {
namespace {

// Each range erasure in a memtable slows every read of it.
constexpr int kMaxUnflushedRangeErasures = 500;
constexpr std::size_t kMaxKeptBatchBytes = 4 << 20;

template <typename Entry>
absl::StatusOr<std::vector<Entry>> ReadRange(const Instance& instance, Instance::Family family,
                                             const KeyRange& keys, std::size_t byte_limit,
                                             Entry (*convert)(std::string_view, std::string_view)) {
  std::vector<Entry> entries;
  std::size_t bytes = 0;
  TIDINGS_RETURN_IF_ERROR(
      instance.Scan(family, keys, [&](std::string_view key, std::string_view value) {
        entries.push_back(convert(key, value));
        bytes += value.size();
        return bytes < byte_limit;
      }));
  return entries;
}

// Opens read-only, because opening to write would discard what follows the damage for good. It
// leaves out the log's records, which would double the time of a restart.
absl::Status CheckStateHoldsCommit(const std::filesystem::path& path, std::uint64_t confirmed,
                                   const DatabaseSizes& sizes) {
  TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<Instance> instance,
                           Instance::Open(path, Instance::Access::kReadOnly, DatabaseOptions(sizes),
                                          {ColumnFamilies(sizes).front()}));
  return instance->CheckCommits(confirmed);
}

// Holding back deletions keeps a compaction from taking a file away in the middle.
absl::Status CheckFiles(const Instance& instance) {
  TIDINGS_RETURN_IF_ERROR(Checked(instance.db().DisableFileDeletions()));
  const std::vector<std::string> broken = instance.DescribeBrokenFiles();
  TIDINGS_RETURN_IF_ERROR(Checked(instance.db().EnableFileDeletions(/*force=*/false)));
  return broken.empty() ? absl::OkStatus() : DataLoss("stored data is damaged: {}", broken.front());
}

// The share of the blob files, oldest first, whose live records are to be copied out.
double ShareToRewrite(const std::vector<rocksdb::BlobMetaData>& files, const ReclaimTerms& terms) {
  std::uint64_t bytes = 0;
  std::uint64_t garbage = 0;
  std::size_t count = 0;
  for (const rocksdb::BlobMetaData& file : files) {
    bytes += file.total_blob_bytes;
    garbage += file.garbage_blob_bytes;
    if (bytes - garbage <= terms.room_bytes) ++count;
  }
  if (static_cast<double>(garbage) <= terms.tolerated_garbage * static_cast<double>(bytes))
    return 0;
  if (count == 0) return 0;
  // RocksDB multiplies by the number of files, and rounds down.
  return std::min(1.0, (static_cast<double>(count) + 0.5) / static_cast<double>(files.size()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::filesystem::path& path,
                                                         std::uint64_t confirmed,
                                                         const DatabaseSizes& sizes) {
  if (confirmed > 0) TIDINGS_RETURN_IF_ERROR(CheckStateHoldsCommit(path, confirmed, sizes));
  auto damage_watch = std::make_shared<DamageWatch>();
  auto erased = std::make_shared<ErasedRecords>();
  rocksdb::DBOptions options = DatabaseOptions(sizes);
  options.listeners = {damage_watch, erased};
  std::vector<rocksdb::ColumnFamilyDescriptor> families = ColumnFamilies(sizes);
  families.back().options.compaction_filter_factory = erased;
  TIDINGS_ASSIGN_OR_RETURN(std::unique_ptr<Instance> instance,
                           Instance::Open(path, Instance::Access::kReadWrite, options, families));
  TIDINGS_RETURN_IF_ERROR(instance->CheckCommits(confirmed));
  TIDINGS_RETURN_IF_ERROR(CheckFiles(*instance));
  std::unique_ptr<Database> database(
      new Database(std::move(instance), std::move(damage_watch), std::move(erased)));
  TIDINGS_ASSIGN_OR_RETURN(database->last_commit_, database->ReadLastCommit());
  TIDINGS_RETURN_IF_ERROR(database->ChooseIdentity());
  return database;
}

Database::Database(std::unique_ptr<Instance> instance, std::shared_ptr<DamageWatch> damage_watch,
                   std::shared_ptr<ErasedRecords> erased)
    : instance_(std::move(instance)),
      damage_watch_(std::move(damage_watch)),
      erased_(std::move(erased)),
      batch_(std::make_unique<rocksdb::WriteBatch>()) {}

Database::~Database() = default;

absl::Status Database::ChooseIdentity() {
  TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t identity,
                           instance_->ReadNumber(instance_->state(), rocksdb_keys::kIdentity));
  if (identity != 0) return absl::OkStatus();
  std::random_device device;
  return SetIdentity(std::uniform_int_distribution<std::uint64_t>(1)(device));
}

absl::Status Database::SetIdentity(std::uint64_t identity) {
  TIDINGS_RETURN_IF_ERROR(
      Checked(instance_->db().Put({}, rocksdb_keys::kIdentity, BigEndian(identity))));
  return Sync();
}

absl::Status Database::Write(std::span<const NumberedCommit> commits) {
  batch_->Clear();
  std::uint64_t last_commit = last_commit_;
  for (const NumberedCommit& numbered : commits) {
    TIDINGS_RETURN_IF_ERROR(AddToBatch(numbered));
    last_commit = std::max(last_commit, numbered.number);
  }
  TIDINGS_RETURN_IF_ERROR(Checked(batch_->Put(rocksdb_keys::kLastCommit, BigEndian(last_commit))));
  const std::string added = BigEndian(last_commit - last_commit_);
  for (rocksdb::ColumnFamilyHandle* family : instance_->families()) {
    TIDINGS_RETURN_IF_ERROR(Checked(batch_->Merge(family, rocksdb_keys::kTally, added)));
  }
  TIDINGS_RETURN_IF_ERROR(Checked(instance_->db().Write({}, batch_.get())));
  last_commit_ = last_commit;
  if (batch_->GetDataSize() > kMaxKeptBatchBytes) batch_ = std::make_unique<rocksdb::WriteBatch>();
  if (unflushed_range_erasures_ < kMaxUnflushedRangeErasures) return absl::OkStatus();

  rocksdb::FlushOptions in_background;
  in_background.wait = false;
  in_background.allow_write_stall = true;
  const rocksdb::Status flushing = instance_->db().Flush(in_background, instance_->families());
  if (flushing.IsTryAgain()) return absl::OkStatus();  // Writes are stalled, which is no fault.
  unflushed_range_erasures_ = 0;
  return Checked(flushing);
}

absl::Status Database::AddToBatch(const NumberedCommit& numbered) {
  const auto& [partition, commit, number, id_ceiling] = numbered;
  if (number == 0) return absl::OkStatus();
  erased_->NoteWriting(numbered);
  std::vector<rocksdb::Slice> parts;
  for (const LogRecord& record : commit.log_appends) {
    const std::string key = rocksdb_keys::Log(partition, record.key);
    const rocksdb::Slice key_part = key;
    parts.clear();
    for (const Bytes& part : record.parts) parts.emplace_back(part.view());
    TIDINGS_RETURN_IF_ERROR(Checked(batch_->Put(instance_->log(), {&key_part, 1},
                                                {parts.data(), static_cast<int>(parts.size())})));
  }
  for (const SequenceRange keys : commit.log_erasures) {
    TIDINGS_RETURN_IF_ERROR(
        keys.size() == 1
            ? Checked(batch_->Delete(instance_->log(), rocksdb_keys::Log(partition, keys.begin)))
            : EraseRange(instance_->log(), rocksdb_keys::Log(partition, keys)));
  }
  for (const auto& [key, value] : commit.state_changes) {
    const std::string full_key = rocksdb_keys::State(partition, key);
    TIDINGS_RETURN_IF_ERROR(
        Checked(value ? batch_->Put(full_key, *value) : batch_->Delete(full_key)));
  }
  for (const KeyRange& keys : commit.state_erasures) {
    TIDINGS_RETURN_IF_ERROR(EraseRange(instance_->state(), rocksdb_keys::State(partition, keys)));
  }
  if (commit.erase_partition) {
    TIDINGS_RETURN_IF_ERROR(EraseRange(instance_->log(), rocksdb_keys::AllLog(partition)));
    TIDINGS_RETURN_IF_ERROR(EraseRange(instance_->state(), rocksdb_keys::AllState(partition)));
  }
  for (const auto& [key, value, version] : commit.catalog_changes) {
    const std::string full_key = rocksdb_keys::kCatalogPrefix + key;
    TIDINGS_RETURN_IF_ERROR(Checked(
        value ? batch_->Put(full_key, BigEndian(static_cast<std::uint64_t>(version)) + *value)
              : batch_->Delete(full_key)));
  }
  return id_ceiling == 0 ? absl::OkStatus()
                         : Checked(batch_->Put(rocksdb_keys::kIdCeiling, BigEndian(id_ceiling)));
}

absl::Status Database::EraseRange(rocksdb::ColumnFamilyHandle* family, const KeyRange& keys) {
  if (keys.begin >= keys.end) return absl::OkStatus();
  ++unflushed_range_erasures_;
  return Checked(batch_->DeleteRange(family, keys.begin, keys.end));
}

absl::Status Database::Sync() {
  const std::uint64_t last_written = last_commit_;
  TIDINGS_RETURN_IF_ERROR(Checked(instance_->db().SyncWAL()));
  erased_->NoteSynced(last_written);
  return absl::OkStatus();
}

absl::StatusOr<std::uint64_t> Database::ReadLastCommit() const {
  return instance_->ReadNumber(instance_->state(), rocksdb_keys::kLastCommit);
}

absl::StatusOr<std::uint64_t> Database::ReadIdCeiling() const {
  return instance_->ReadNumber(instance_->state(), rocksdb_keys::kIdCeiling);
}

absl::StatusOr<std::vector<CatalogEntry>> Database::ReadCatalog() const {
  return ReadRange(*instance_, instance_->state(), rocksdb_keys::Catalog(), kNoByteLimit,
                   rocksdb_keys::ToCatalogEntry);
}

absl::StatusOr<std::vector<LogRecord>> Database::ReadLog(PartitionId partition, SequenceRange keys,
                                                         std::size_t byte_limit) const {
  return ReadRange(*instance_, instance_->log(), rocksdb_keys::Log(partition, keys), byte_limit,
                   rocksdb_keys::ToLogRecord);
}

absl::StatusOr<std::vector<StateEntry>> Database::ReadState(PartitionId partition,
                                                            const KeyRange& keys,
                                                            std::size_t byte_limit) const {
  return ReadRange(*instance_, instance_->state(), rocksdb_keys::State(partition, keys), byte_limit,
                   rocksdb_keys::ToStateEntry);
}

absl::StatusOr<std::vector<StateEntry>> Database::FindState(
    PartitionId partition, std::span<const std::string> keys) const {
  std::vector<std::string> full_keys;
  full_keys.reserve(keys.size());
  for (const std::string& key : keys) full_keys.push_back(rocksdb_keys::State(partition, key));
  const std::vector<rocksdb::Slice> slices(full_keys.begin(), full_keys.end());
  std::vector<rocksdb::PinnableSlice> values(keys.size());
  std::vector<rocksdb::Status> statuses(keys.size());
  // A memtable's Bloom filter goes unused while it has a range erasure. So the first look ignores
  // erasures, and only the few keys that it finds get a second.
  rocksdb::ReadOptions quickly;
  quickly.ignore_range_deletions = true;
  instance_->db().MultiGet(quickly, instance_->state(), keys.size(), slices.data(), values.data(),
                           statuses.data());
  std::vector<StateEntry> entries;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    std::string value;
    const rocksdb::Status status =
        statuses[i].ok() ? instance_->db().Get({}, slices[i], &value) : statuses[i];
    if (status.IsNotFound()) continue;
    TIDINGS_RETURN_IF_ERROR(Checked(status));
    entries.push_back({keys[i], std::move(value)});
  }
  return entries;
}

absl::Status Database::Flush() {
  unflushed_range_erasures_ = 0;
  return Checked(instance_->db().Flush({}, instance_->families()));
}

absl::StatusOr<bool> Database::Reclaim(const ReclaimTerms& terms) {
  TIDINGS_RETURN_IF_ERROR(Flush());
  if (damage_watch_->has_met_damage()) return false;
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.canceled = &reclaim_cancelled_;
  const auto compact = [&](Instance::Family family) {
    const rocksdb::Status status = instance_->db().CompactRange(options, family, nullptr, nullptr);
    const bool is_harmless =
        reclaim_cancelled_ || status.IsCompactionTooLarge() || damage_watch_->has_met_damage();
    return is_harmless ? absl::OkStatus() : Checked(status);
  };
  for (Instance::Family family : instance_->families()) TIDINGS_RETURN_IF_ERROR(compact(family));

  // A few live records can pin blob files that are mostly garbage. Copy them out.
  rocksdb::ColumnFamilyMetaData files;
  instance_->db().GetColumnFamilyMetaData(instance_->log(), &files);
  const double share = ShareToRewrite(files.blob_files, terms);
  if (share == 0) return false;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  options.blob_garbage_collection_policy = rocksdb::BlobGarbageCollectionPolicy::kForce;
  options.blob_garbage_collection_age_cutoff = share;
  TIDINGS_RETURN_IF_ERROR(compact(instance_->log()));
  return share < 1;
}

void Database::StopCompactingIfDamaged() {
  if (!damage_watch_->has_met_damage() || !std::exchange(is_compacting_, false)) return;
  spdlog::error(
      "Stored data is damaged, so no space is given back any more. Stop the broker, and run "
      "tidingsd check");
  for (Instance::Family family : instance_->families()) {
    if (!instance_->db().SetOptions(family, {{"disable_auto_compactions", "true"}}).ok())
      is_compacting_ = true;
  }
}

}  // namespace tidings
