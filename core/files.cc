#include "core/files.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "core/file_handle.h"

namespace tidings {
namespace {

absl::Status FileError(std::string_view verb, const std::filesystem::path& path) {
  const int error = errno;
  return {
      error == EEXIST ? absl::StatusCode::kAlreadyExists : absl::StatusCode::kFailedPrecondition,
      fmt::format("cannot {} {}: {}", verb, Quoted(path.string()),
                  std::generic_category().message(error))};
}

// Writes a draft beside `path`, and gives it its name by `place`, which is link() or rename(). An
// `owner` and a `group` of -1 stand for the usual ones.
absl::Status WriteAndPlace(const std::filesystem::path& path, std::string_view text, mode_t mode,
                           int (*place)(const char*, const char*), uid_t owner = -1,
                           gid_t group = -1) {
  std::string draft = path.string() + ".XXXXXX";
  const FileHandle file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return FileError("write", path);
  const absl::Cleanup discard = [&] { unlink(draft.c_str()); };
  if (!file.Write(text)) return FileError("write", path);
  // A service's file must stay readable to it when root replaces it.
  if (struct stat old{}; geteuid() == 0 && stat(path.c_str(), &old) == 0 &&
                         fchown(file.get(), old.st_uid, old.st_gid) != 0)
    return FileError("write", path);
  if (fchown(file.get(), owner, group) != 0 || fchmod(file.get(), mode) != 0 ||
      fsync(file.get()) != 0 || place(draft.c_str(), path.c_str()) != 0)
    return FileError("write", path);

  const FileHandle folder(open((path.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC));
  if (!folder || fsync(folder.get()) != 0) return FileError("sync the folder of", path);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ReadSmallFile(const std::filesystem::path& path,
                                          std::size_t max_bytes) {
  const FileHandle file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return FileError("read", path);
  std::string text;
  for (std::array<char, 4096> part{}; text.size() <= max_bytes;) {
    const ssize_t size = read(file.get(), part.data(), part.size());
    if (size < 0) return FileError("read", path);
    if (size == 0) return text;
    text.append(part.data(), size);
  }
  return FailedPrecondition("{} is over the limit of {} bytes", Quoted(path.string()), max_bytes);
}

absl::Status CreateFile(const std::filesystem::path& path, std::string_view text, mode_t mode) {
  return WriteAndPlace(path, text, mode, link);
}

absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view text, mode_t mode) {
  return WriteAndPlace(path, text, mode, std::rename);
}

absl::Status RewriteFile(const std::filesystem::path& path, std::string_view text) {
  struct stat old{};
  if (stat(path.c_str(), &old) != 0) return FileError("find", path);
  return WriteAndPlace(path, text, old.st_mode & ACCESSPERMS, std::rename, old.st_uid, old.st_gid);
}

}  // namespace tidings
