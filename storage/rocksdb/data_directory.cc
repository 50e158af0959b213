#include "storage/rocksdb/data_directory.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fcntl.h>

#include "core/files.h"
#include "storage/rocksdb/commit_mark.h"

namespace tidings {
namespace {

constexpr const char* kStampPrefix = "tidings format ";

bool IsAbsent(const std::filesystem::path& path) {
  std::error_code error;
  return !std::filesystem::exists(path, error) && !error;
}

}  // namespace

absl::Status CheckFormatVersion(int version, std::string_view what) {
  if (version <= kFormatVersion) return absl::OkStatus();
  return FailedPrecondition(
      "{} has format {}, and this tidingsd reads up to format {}; run a newer tidingsd", what,
      version, kFormatVersion);
}

DataDirectory::Held DataDirectory::Open(const std::filesystem::path& path) {
  TIDINGS_RETURN_IF_ERROR(CreateDirectories(path));
  TIDINGS_ASSIGN_OR_RETURN(auto directory, Lock(path));
  TIDINGS_RETURN_IF_ERROR(directory->CheckFinished());
  if (directory->IsUnused()) {
    TIDINGS_RETURN_IF_ERROR(directory->Prepare());
    TIDINGS_RETURN_IF_ERROR(directory->Stamp());
  }
  TIDINGS_RETURN_IF_ERROR(directory->CheckStamp());
  // A process that was killed may have left these entries unsynced.
  TIDINGS_RETURN_IF_ERROR(SyncPath(path));
  return directory;
}

DataDirectory::Held DataDirectory::OpenAsItIs(const std::filesystem::path& path) {
  if (!IsAbsent(path)) {
    TIDINGS_ASSIGN_OR_RETURN(auto directory, Lock(path));
    TIDINGS_RETURN_IF_ERROR(directory->CheckFinished());
    if (!directory->IsUnused()) return directory;
  }
  return NotFound("there is no data directory at {}; check the path", Quoted(path.native()));
}

DataDirectory::Held DataDirectory::Create(const std::filesystem::path& path) {
  TIDINGS_RETURN_IF_ERROR(CreateDirectories(path));
  TIDINGS_ASSIGN_OR_RETURN(auto directory, Lock(path));
  if (!directory->CheckFinished().ok()) directory->Discard();
  if (!directory->IsUnused())
    return AlreadyExists("{} holds data already; name a new directory, or move this one aside",
                         Quoted(path.native()));
  TIDINGS_RETURN_IF_ERROR(ReplaceFile(directory->unfinished(), "", kOwnerOnly));
  TIDINGS_RETURN_IF_ERROR(directory->Prepare());
  return directory;
}

absl::Status DataDirectory::CheckStamp() const {
  if (IsAbsent(stamp())) return DataLoss("{} is missing", Quoted(stamp().native()));
  TIDINGS_ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(stamp()));
  absl::string_view number = text;
  int version = 0;
  if (!absl::ConsumePrefix(&number, kStampPrefix) || !absl::SimpleAtoi(number, &version) ||
      version < 1) {
    return DataLoss("{} is not a Tidings format stamp", Quoted(stamp().native()));
  }
  return CheckFormatVersion(version, fmt::format("the data directory {}", Quoted(path_.native())));
}

absl::Status DataDirectory::Stamp() const {
  TIDINGS_RETURN_IF_ERROR(
      ReplaceFile(stamp(), fmt::format("{}{}\n", kStampPrefix, kFormatVersion), kOwnerOnly));
  std::error_code error;
  std::filesystem::remove(unfinished(), error);
  return error ? FileError("delete", unfinished(), error) : SyncPath(path_);
}

void DataDirectory::Discard() const {
  std::error_code ignored;  // What is left stays refused.
  for (const auto& entry : {stamp(), database(), commit_mark(), ballast()})
    std::filesystem::remove_all(entry, ignored);
}

DataDirectory::Held DataDirectory::Lock(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path full_path = std::filesystem::absolute(path, error);
  if (error) return FileError("find", path, error);
  TIDINGS_ASSIGN_OR_RETURN(File lock, File::Open(full_path, O_RDONLY | O_DIRECTORY));
  TIDINGS_ASSIGN_OR_RETURN(const bool locked, lock.TryLock());
  if (!locked) {
    return FailedPrecondition(
        "the data directory {} is in use by another tidingsd; stop that one, or choose another "
        "directory",
        Quoted(path.native()));
  }
  return std::make_shared<DataDirectory>(full_path, std::move(lock));
}

absl::Status DataDirectory::CheckFinished() const {
  if (IsAbsent(unfinished())) return absl::OkStatus();
  return FailedPrecondition(
      "a restore or repair into {}, or a migration there, did not finish; run it again, or delete "
      "that directory to start empty",
      Quoted(path_.native()));
}

// Also true of one whose creation was cut short.
bool DataDirectory::IsUnused() const {
  std::error_code error;
  return IsAbsent(stamp()) && CommitMark::Read(commit_mark()).value_or(0) == 0 &&
         (IsAbsent(database()) || std::filesystem::is_empty(database(), error));
}

absl::Status DataDirectory::Prepare() const {
  TIDINGS_RETURN_IF_ERROR(CreateDirectories(database()));
  return CommitMark::Create(commit_mark(), 0);
}

}  // namespace tidings
