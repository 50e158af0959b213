#include "storage/rocksdb/commit_mark.h"

#include <fcntl.h>

#include "core/big_endian.h"

namespace tidings {
namespace {

// The number and its complement, so that a flipped bit shows.
std::string EncodeMark(std::uint64_t number) { return BigEndian(number) + BigEndian(~number); }

}  // namespace

absl::StatusOr<std::unique_ptr<CommitMark>> CommitMark::Open(const std::filesystem::path& path) {
  TIDINGS_ASSIGN_OR_RETURN(File file, File::Open(path, O_RDWR | O_CREAT));
  TIDINGS_ASSIGN_OR_RETURN(const std::string bytes, file.ReadStart(2 * kBigEndianBytes));
  if (bytes.empty()) {
    TIDINGS_RETURN_IF_ERROR(file.WriteAt(0, EncodeMark(0)));
    TIDINGS_RETURN_IF_ERROR(file.Sync());
    TIDINGS_RETURN_IF_ERROR(SyncPath(path.parent_path()));
    return std::make_unique<CommitMark>(std::move(file), 0);
  }
  if (bytes.size() < kBigEndianBytes || bytes != EncodeMark(ReadBigEndian(bytes))) {
    return DataLoss(
        "{} is damaged, so lost commits would go unnoticed; delete it to start without that check",
        Quoted(path.native()));
  }
  return std::make_unique<CommitMark>(std::move(file), ReadBigEndian(bytes));
}

absl::Status CommitMark::Advance(std::uint64_t number) {
  if (number <= number_) return absl::OkStatus();
  TIDINGS_RETURN_IF_ERROR(file_.WriteAt(0, EncodeMark(number)));
  number_ = number;
  return absl::OkStatus();
}

absl::Status CommitMark::Sync() {
  const std::uint64_t number = number_;
  if (number == synced_) return absl::OkStatus();
  TIDINGS_RETURN_IF_ERROR(file_.Sync());
  synced_ = number;
  return absl::OkStatus();
}

}  // namespace tidings
