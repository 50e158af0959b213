#include "storage/rocksdb/data_directory.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

namespace tidings {
namespace {

constexpr const char* kStampPrefix = "tidings format ";

// Unlike create_directories, makes the new entries durable and private.
absl::Status CreateDirectories(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::exists(path, error)) return absl::OkStatus();
  TIDINGS_RETURN_IF_ERROR(CreateDirectories(path.parent_path()));
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    return FileError("create", path, {errno, std::generic_category()});
  }
  return SyncPath(path.parent_path());
}

}  // namespace

absl::StatusOr<DataDirectory> DataDirectory::Open(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path full_path = std::filesystem::absolute(path, error);
  if (error) return FileError("find", path, error);
  TIDINGS_RETURN_IF_ERROR(CreateDirectories(full_path));
  TIDINGS_ASSIGN_OR_RETURN(File lock, File::Open(full_path, O_RDONLY | O_DIRECTORY));
  TIDINGS_ASSIGN_OR_RETURN(const bool locked, lock.TryLock());
  if (!locked) {
    return FailedPrecondition(
        "the data directory {} is in use by another tidingsd; stop that one, or choose another "
        "with --data-dir",
        Quoted(path.native()));
  }
  DataDirectory directory(full_path, std::move(lock));
  const bool is_new = !std::filesystem::exists(directory.stamp(), error) &&
                      !std::filesystem::exists(directory.database(), error);
  TIDINGS_RETURN_IF_ERROR(is_new ? directory.WriteStamp() : directory.CheckStamp());
  TIDINGS_RETURN_IF_ERROR(CreateDirectories(directory.database()));
  return directory;
}

absl::Status DataDirectory::CheckStamp() const {
  TIDINGS_ASSIGN_OR_RETURN(const File file, File::Open(stamp(), O_RDONLY));
  TIDINGS_ASSIGN_OR_RETURN(const std::string text, file.ReadStart(64));
  absl::string_view number = text;
  int version = 0;
  if (!absl::ConsumePrefix(&number, kStampPrefix) || !absl::SimpleAtoi(number, &version) ||
      version < 1) {
    return DataLoss("{} is not a Tidings format stamp; check --data-dir", Quoted(stamp().native()));
  }
  if (version > kFormatVersion) {
    return FailedPrecondition(
        "the data directory {} has format {}, and this tidingsd reads up to format {}; run a newer "
        "tidingsd",
        Quoted(path_.native()), version, kFormatVersion);
  }
  return absl::OkStatus();
}

absl::Status DataDirectory::WriteStamp() const {
  const std::filesystem::path draft = path_ / "FORMAT.new";
  TIDINGS_ASSIGN_OR_RETURN(const File file, File::Open(draft, O_WRONLY | O_CREAT | O_TRUNC));
  TIDINGS_RETURN_IF_ERROR(file.WriteAt(0, fmt::format("{}{}\n", kStampPrefix, kFormatVersion)));
  TIDINGS_RETURN_IF_ERROR(file.Sync());
  std::error_code error;
  std::filesystem::rename(draft, stamp(), error);
  return error ? FileError("write", stamp(), error) : SyncPath(path_);
}

}  // namespace tidings
