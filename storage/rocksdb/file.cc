#include "storage/rocksdb/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace tidings {
namespace {

std::error_code LastError() { return {errno, std::generic_category()}; }

}  // namespace

absl::Status FileError(std::string_view action, const std::filesystem::path& path,
                       std::error_code error) {
  return Unavailable("cannot {} {}: {}", action, Quoted(path.native()), error.message());
}

absl::StatusOr<File> File::Open(const std::filesystem::path& path, int flags) {
  FileHandle handle(::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!handle) return FileError("open", path, LastError());
  return File(path, std::move(handle));
}

absl::StatusOr<std::string> File::ReadAt(std::uint64_t offset, std::size_t limit) const {
  std::string bytes(limit, '\0');
  const ssize_t size = ::pread(handle_.get(), bytes.data(), limit, static_cast<off_t>(offset));
  if (size < 0) return FileError("read", path_, LastError());
  bytes.resize(static_cast<std::size_t>(size));
  return bytes;
}

absl::Status File::WriteAt(std::uint64_t offset, std::string_view bytes) const {
  errno = ENOSPC;  // The cause of a short write, which sets no error.
  if (::pwrite(handle_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) !=
      std::ssize(bytes)) {
    return FileError("write", path_, LastError());
  }
  return absl::OkStatus();
}

absl::Status File::Allocate(std::uint64_t size) const {
  const int error = ::posix_fallocate(handle_.get(), 0, static_cast<off_t>(size));
  return error == 0 ? absl::OkStatus()
                    : FileError("allocate", path_, {error, std::generic_category()});
}

absl::Status File::Truncate(std::uint64_t size) const {
  if (::ftruncate(handle_.get(), static_cast<off_t>(size)) == 0) return absl::OkStatus();
  return FileError("truncate", path_, LastError());
}

std::uint64_t File::SizeIfDeleted() const {
  struct stat status{};
  return ::fstat(handle_.get(), &status) == 0 && status.st_nlink == 0 ? status.st_size : 0;
}

absl::Status File::Sync() const {
  return ::fdatasync(handle_.get()) == 0 ? absl::OkStatus() : FileError("sync", path_, LastError());
}

absl::StatusOr<bool> File::TryLock() const {
  if (::flock(handle_.get(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return FileError("lock", path_, LastError());
}

absl::Status SyncPath(const std::filesystem::path& path) {
  TIDINGS_ASSIGN_OR_RETURN(const File file, File::Open(path, O_RDONLY));
  return file.Sync();
}

absl::Status CreateDirectories(const std::filesystem::path& path) {
  std::error_code error;
  if (path.empty() || std::filesystem::exists(path, error)) return absl::OkStatus();
  TIDINGS_RETURN_IF_ERROR(CreateDirectories(path.parent_path()));
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    return FileError("create", path, LastError());
  return SyncPath(path / "..");
}

}  // namespace tidings
