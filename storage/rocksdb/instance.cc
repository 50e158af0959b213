#include "storage/rocksdb/instance.h"

#include "storage/rocksdb/keys.h"
#include "storage/rocksdb/wal_gap_filter.h"

namespace tidings {

absl::Status Checked(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  if (status.IsCorruption() || status.IsPathNotFound())
    return DataLoss("stored data is damaged: {}", status.ToString());
  return Unavailable("storage failed: {}", status.ToString());
}

absl::StatusOr<std::unique_ptr<Instance>> Instance::Open(
    const std::filesystem::path& path, Access access, rocksdb::DBOptions options,
    const std::vector<rocksdb::ColumnFamilyDescriptor>& families) {
  std::unique_ptr<Instance> instance(new Instance());
  if (options.wal_recovery_mode == rocksdb::WALRecoveryMode::kPointInTimeRecovery) {
    instance->wal_filter_ = EndEachWalAtItsFirstGap();
    options.wal_filter = instance->wal_filter_.get();
  }
  options.create_if_missing = options.create_missing_column_families = access == Access::kReadWrite;
  // A read-only database aborts if it tries to tidy up in the background.
  if (access == Access::kReadOnly) options.avoid_unnecessary_blocking_io = false;
  rocksdb::DB* db = nullptr;
  TIDINGS_RETURN_IF_ERROR(Checked(
      access == Access::kReadWrite
          ? rocksdb::DB::Open(options, path, families, &instance->families_, &db)
          : rocksdb::DB::OpenForReadOnly(options, path, families, &instance->families_, &db)));
  instance->db_.reset(db);
  return instance;
}

Instance::~Instance() {
  for (Family family : families_) db_->DestroyColumnFamilyHandle(family);
}

absl::StatusOr<std::uint64_t> Instance::ReadNumber(Family family, const char* key) const {
  std::string value;
  const rocksdb::Status status = db_->Get({}, family, key, &value);
  if (status.IsNotFound()) return 0;
  TIDINGS_RETURN_IF_ERROR(Checked(status));
  return ReadBigEndian(value);
}

absl::Status Instance::Scan(Family family, const KeyRange& keys, Visit visit) const {
  const rocksdb::Slice end = keys.end;
  rocksdb::ReadOptions options;
  options.iterate_upper_bound = &end;
  const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator(options, family));
  at->Seek(keys.begin);
  while (at->Valid() && visit(at->key().ToStringView(), at->value().ToStringView())) at->Next();
  return Checked(at->status());
}

absl::Status Instance::CheckCommits(std::uint64_t confirmed) const {
  for (Family family : families_) TIDINGS_RETURN_IF_ERROR(CheckCommitsOf(family, confirmed));
  return absl::OkStatus();
}

absl::Status Instance::CheckCommitsOf(Family family, std::uint64_t confirmed) const {
  TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t last,
                           ReadNumber(state(), rocksdb_keys::kLastCommit));
  TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t tally, ReadNumber(family, rocksdb_keys::kTally));
  const std::uint64_t expected = std::max(last, confirmed);
  if (tally == expected) return absl::OkStatus();
  return DataLoss("stored data is damaged: the files hold {} of the {} confirmed commits", tally,
                  expected);
}

std::vector<std::string> Instance::DescribeBrokenFiles() const {
  std::vector<std::string> broken;
  const auto check = [&](const std::string& name, std::uint64_t expected) {
    const std::filesystem::path file = db_->GetName() + name;
    std::error_code error;
    const std::uint64_t size = std::filesystem::file_size(file, error);
    if (!error && size == expected) return;
    broken.push_back(
        error ? fmt::format("{} is missing", file.filename().native())
              : fmt::format("{} has {} of its {} bytes", file.filename().native(), size, expected));
  };
  for (Family family : families_) {
    rocksdb::ColumnFamilyMetaData files;
    db_->GetColumnFamilyMetaData(family, &files);
    for (const auto& level : files.levels) {
      for (const auto& table : level.files) check(table.name, table.size);
    }
    for (const auto& blob : files.blob_files) check(blob.blob_file_name, blob.blob_file_size);
  }
  return broken;
}

}  // namespace tidings
