#include "storage/rocksdb/database.h"

#include <absl/functional/function_ref.h>
#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>

#include "core/big_endian.h"
#include "storage/rocksdb/options.h"
#include "storage/rocksdb/tally.h"

namespace tidings {
namespace {

// The default column family holds:
//   "c" key                 a catalog version, then the value
//   "i"                     the id ceiling
//   "n"                     the number of the last commit
//   "p" partition key       state
// The log's holds:
//   partition sequence      a record
// Both hold:
//   "t"                     a tally of commits
constexpr const char* kCatalogPrefix = "c";
constexpr const char* kCatalogEnd = "d";
constexpr const char* kIdCeilingKey = "i";
constexpr const char* kLastCommitKey = "n";

// Each range erasure in a memtable slows every read of it.
constexpr int kMaxUnflushedRangeErasures = 500;
constexpr std::size_t kMaxKeptBatchBytes = 4 << 20;

PartitionId After(PartitionId partition) {
  return PartitionId{static_cast<std::uint64_t>(partition) + 1};
}

std::string StateKey(PartitionId partition, std::string_view key) {
  return ("p" + BigEndian(static_cast<std::uint64_t>(partition))).append(key);
}

std::string LogKey(PartitionId partition, Sequence key) {
  return BigEndian(static_cast<std::uint64_t>(partition)) + BigEndian(ValueOf(key));
}

KeyRange StateKeys(PartitionId partition, const KeyRange& keys) {
  return {StateKey(partition, keys.begin), StateKey(partition, keys.end)};
}

KeyRange LogKeys(PartitionId partition, SequenceRange keys) {
  return {LogKey(partition, keys.begin), LogKey(partition, keys.end)};
}

absl::Status Checked(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  if (status.IsCorruption()) return DataLoss("stored data is damaged: {}", status.ToString());
  return Unavailable("storage failed: {}", status.ToString());
}

absl::StatusOr<std::uint64_t> ReadCounter(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family,
                                          const char* key) {
  std::string value;
  const rocksdb::Status status = db.Get({}, family, key, &value);
  if (status.IsNotFound()) return 0;
  TIDINGS_RETURN_IF_ERROR(Checked(status));
  return ReadBigEndian(value);
}

absl::Status Scan(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family, const KeyRange& keys,
                  std::size_t byte_limit,
                  absl::FunctionRef<void(std::string_view key, std::string_view value)> visit) {
  const rocksdb::Slice end = keys.end;
  rocksdb::ReadOptions options;
  options.iterate_upper_bound = &end;
  const std::unique_ptr<rocksdb::Iterator> at(db.NewIterator(options, family));
  std::size_t bytes = 0;
  for (at->Seek(keys.begin); at->Valid(); at->Next()) {
    visit(at->key().ToStringView(), at->value().ToStringView());
    bytes += at->value().size();
    if (bytes >= byte_limit) break;  // Before Next(), which would read another blob.
  }
  return Checked(at->status());
}

absl::Status LostCommits(const std::filesystem::path& path, std::uint64_t found,
                         std::uint64_t expected) {
  return DataLoss(
      "{} is damaged: it holds {} of its {} commits. Restore the directory, or delete the file "
      "commit-mark beside it to start without the lost commits",
      Quoted(path.native()), found, expected);
}

// Opens read-only, because opening to write would discard what follows the damage for good.
absl::Status CheckHoldsCommit(const std::filesystem::path& path, std::uint64_t confirmed) {
  rocksdb::DB* opened = nullptr;
  const rocksdb::Status status =
      rocksdb::DB::OpenForReadOnly({DatabaseOptions(), WithTally(StateOptions())}, path, &opened);
  const std::unique_ptr<rocksdb::DB> db(opened);
  TIDINGS_RETURN_IF_ERROR(Checked(status));
  rocksdb::ColumnFamilyHandle* state = db->DefaultColumnFamily();
  TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t last, ReadCounter(*db, state, kLastCommitKey));
  TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t tally, ReadCounter(*db, state, kTallyKey));
  const std::uint64_t expected = std::max(last, confirmed);
  return tally == expected ? absl::OkStatus() : LostCommits(path, tally, expected);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::filesystem::path& path,
                                                         std::uint64_t confirmed) {
  if (confirmed > 0) TIDINGS_RETURN_IF_ERROR(CheckHoldsCommit(path, confirmed));
  rocksdb::DB* db = nullptr;
  std::vector<rocksdb::ColumnFamilyHandle*> families;
  TIDINGS_RETURN_IF_ERROR(
      Checked(rocksdb::DB::Open(DatabaseOptions(), path,
                                {{rocksdb::kDefaultColumnFamilyName, WithTally(StateOptions())},
                                 {"log", WithTally(LogOptions())}},
                                &families, &db)));
  std::unique_ptr<Database> database(new Database(db, std::move(families)));
  TIDINGS_ASSIGN_OR_RETURN(database->last_commit_, database->ReadLastCommit());
  TIDINGS_RETURN_IF_ERROR(confirmed > 0 ? database->CheckLogTally(path) : database->ResetTallies());
  return database;
}

// The read-only check leaves out the log's records, which would double the time of a restart. They
// can be lost alone, from a write-ahead log whose state was flushed.
absl::Status Database::CheckLogTally(const std::filesystem::path& path) const {
  TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t tally, ReadCounter(*db_, log(), kTallyKey));
  return tally == last_commit_ ? absl::OkStatus() : LostCommits(path, tally, last_commit_);
}

absl::Status Database::ResetTallies() {
  for (rocksdb::ColumnFamilyHandle* family : families_) {
    TIDINGS_RETURN_IF_ERROR(Checked(db_->Put({}, family, kTallyKey, BigEndian(last_commit_))));
  }
  return absl::OkStatus();
}

Database::Database(rocksdb::DB* db, std::vector<rocksdb::ColumnFamilyHandle*> families)
    : db_(db), families_(std::move(families)), batch_(std::make_unique<rocksdb::WriteBatch>()) {}

Database::~Database() {
  for (rocksdb::ColumnFamilyHandle* family : families_) db_->DestroyColumnFamilyHandle(family);
}

absl::Status Database::Write(std::span<const NumberedCommit> commits) {
  batch_->Clear();
  std::uint64_t last_commit = last_commit_;
  for (const NumberedCommit& numbered : commits) {
    TIDINGS_RETURN_IF_ERROR(AddToBatch(numbered));
    last_commit = std::max(last_commit, numbered.number);
  }
  TIDINGS_RETURN_IF_ERROR(Checked(batch_->Put(kLastCommitKey, BigEndian(last_commit))));
  const std::string added = BigEndian(last_commit - last_commit_);
  for (rocksdb::ColumnFamilyHandle* family : families_) {
    TIDINGS_RETURN_IF_ERROR(Checked(batch_->Merge(family, kTallyKey, added)));
  }
  TIDINGS_RETURN_IF_ERROR(Checked(db_->Write({}, batch_.get())));
  last_commit_ = last_commit;
  if (batch_->GetDataSize() > kMaxKeptBatchBytes) batch_ = std::make_unique<rocksdb::WriteBatch>();
  if (unflushed_range_erasures_ < kMaxUnflushedRangeErasures) return absl::OkStatus();

  rocksdb::FlushOptions in_background;
  in_background.wait = false;
  in_background.allow_write_stall = true;
  const rocksdb::Status flushing = db_->Flush(in_background, families_);
  if (flushing.IsTryAgain()) return absl::OkStatus();  // Writes are stalled, which is no fault.
  unflushed_range_erasures_ = 0;
  return Checked(flushing);
}

absl::Status Database::AddToBatch(const NumberedCommit& numbered) {
  const auto& [partition, commit, number, id_ceiling] = numbered;
  if (number == 0) return absl::OkStatus();
  std::vector<rocksdb::Slice> parts;
  for (const LogRecord& record : commit.log_appends) {
    const std::string key = LogKey(partition, record.key);
    const rocksdb::Slice key_part = key;
    parts.clear();
    for (const Bytes& part : record.parts) parts.emplace_back(part.view());
    TIDINGS_RETURN_IF_ERROR(Checked(
        batch_->Put(log(), {&key_part, 1}, {parts.data(), static_cast<int>(parts.size())})));
  }
  for (const SequenceRange keys : commit.log_erasures) {
    TIDINGS_RETURN_IF_ERROR(keys.size() == 1
                                ? Checked(batch_->Delete(log(), LogKey(partition, keys.begin)))
                                : EraseRange(log(), LogKeys(partition, keys)));
  }
  for (const auto& [key, value] : commit.state_changes) {
    const std::string full_key = StateKey(partition, key);
    TIDINGS_RETURN_IF_ERROR(
        Checked(value ? batch_->Put(full_key, *value) : batch_->Delete(full_key)));
  }
  for (const KeyRange& keys : commit.state_erasures) {
    TIDINGS_RETURN_IF_ERROR(EraseRange(state(), StateKeys(partition, keys)));
  }
  if (commit.erase_partition) {
    TIDINGS_RETURN_IF_ERROR(EraseRange(log(), LogKeys(partition, {Sequence{}, kEndOfTime})));
    TIDINGS_RETURN_IF_ERROR(
        EraseRange(state(), {StateKey(partition, ""), StateKey(After(partition), "")}));
  }
  for (const auto& [key, value, version] : commit.catalog_changes) {
    const std::string full_key = kCatalogPrefix + key;
    TIDINGS_RETURN_IF_ERROR(Checked(
        value ? batch_->Put(full_key, BigEndian(static_cast<std::uint64_t>(version)) + *value)
              : batch_->Delete(full_key)));
  }
  return id_ceiling == 0 ? absl::OkStatus()
                         : Checked(batch_->Put(kIdCeilingKey, BigEndian(id_ceiling)));
}

absl::Status Database::EraseRange(rocksdb::ColumnFamilyHandle* family, const KeyRange& keys) {
  if (keys.begin >= keys.end) return absl::OkStatus();
  ++unflushed_range_erasures_;
  return Checked(batch_->DeleteRange(family, keys.begin, keys.end));
}

absl::Status Database::Sync() { return Checked(db_->SyncWAL()); }

absl::StatusOr<std::uint64_t> Database::ReadLastCommit() const {
  return ReadCounter(*db_, state(), kLastCommitKey);
}

absl::StatusOr<std::uint64_t> Database::ReadIdCeiling() const {
  return ReadCounter(*db_, state(), kIdCeilingKey);
}

absl::StatusOr<std::vector<CatalogEntry>> Database::ReadCatalog() const {
  std::vector<CatalogEntry> entries;
  TIDINGS_RETURN_IF_ERROR(Scan(*db_, state(), {kCatalogPrefix, kCatalogEnd}, kNoByteLimit,
                               [&](std::string_view key, std::string_view value) {
                                 const CatalogVersion version{ReadBigEndian(value)};
                                 entries.push_back({std::string(key.substr(1)),
                                                    std::string(value.substr(kBigEndianBytes)),
                                                    version});
                               }));
  return entries;
}

absl::StatusOr<std::vector<LogRecord>> Database::ReadLog(PartitionId partition, SequenceRange keys,
                                                         std::size_t byte_limit) const {
  std::vector<LogRecord> records;
  TIDINGS_RETURN_IF_ERROR(Scan(*db_, log(), LogKeys(partition, keys), byte_limit,
                               [&](std::string_view key, std::string_view value) {
                                 records.push_back(
                                     {Sequence{ReadBigEndian(key.substr(kBigEndianBytes))},
                                      {Bytes(std::string(value))}});
                               }));
  return records;
}

absl::StatusOr<std::vector<StateEntry>> Database::ReadState(PartitionId partition,
                                                            const KeyRange& keys,
                                                            std::size_t byte_limit) const {
  const std::size_t prefix_size = StateKey(partition, "").size();
  std::vector<StateEntry> entries;
  TIDINGS_RETURN_IF_ERROR(Scan(*db_, state(), StateKeys(partition, keys), byte_limit,
                               [&](std::string_view key, std::string_view value) {
                                 entries.push_back(
                                     {std::string(key.substr(prefix_size)), std::string(value)});
                               }));
  return entries;
}

absl::StatusOr<std::vector<StateEntry>> Database::FindState(
    PartitionId partition, std::span<const std::string> keys) const {
  std::vector<std::string> full_keys;
  full_keys.reserve(keys.size());
  for (const std::string& key : keys) full_keys.push_back(StateKey(partition, key));
  const std::vector<rocksdb::Slice> slices(full_keys.begin(), full_keys.end());
  std::vector<rocksdb::PinnableSlice> values(keys.size());
  std::vector<rocksdb::Status> statuses(keys.size());
  // A memtable's Bloom filter goes unused while it has a range erasure. So the first look ignores
  // erasures, and only the few keys that it finds get a second.
  rocksdb::ReadOptions quickly;
  quickly.ignore_range_deletions = true;
  db_->MultiGet(quickly, state(), keys.size(), slices.data(), values.data(), statuses.data());
  std::vector<StateEntry> entries;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    std::string value;
    const rocksdb::Status status = statuses[i].ok() ? db_->Get({}, slices[i], &value) : statuses[i];
    if (status.IsNotFound()) continue;
    TIDINGS_RETURN_IF_ERROR(Checked(status));
    entries.push_back({keys[i], std::move(value)});
  }
  return entries;
}

absl::Status Database::Flush() {
  unflushed_range_erasures_ = 0;
  return Checked(db_->Flush({}, families_));
}

absl::Status Database::Reclaim() {
  TIDINGS_RETURN_IF_ERROR(Flush());
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.canceled = &reclaim_cancelled_;
  for (rocksdb::ColumnFamilyHandle* family : families_) {
    TIDINGS_RETURN_IF_ERROR(Checked(db_->CompactRange(options, family, nullptr, nullptr)));
  }

  // A few live records can pin blob files that are mostly garbage. Copy them out.
  std::uint64_t blob_bytes = 0;
  std::uint64_t garbage_bytes = 0;
  db_->GetIntProperty(log(), rocksdb::DB::Properties::kLiveBlobFileSize, &blob_bytes);
  db_->GetIntProperty(log(), rocksdb::DB::Properties::kLiveBlobFileGarbageSize, &garbage_bytes);
  if (garbage_bytes <= blob_bytes / 2) return absl::OkStatus();
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  options.blob_garbage_collection_policy = rocksdb::BlobGarbageCollectionPolicy::kForce;
  options.blob_garbage_collection_age_cutoff = 1.0;
  return Checked(db_->CompactRange(options, log(), nullptr, nullptr));
}

}  // namespace tidings
