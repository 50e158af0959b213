#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/file_handle.h"
#include "core/status.h"

namespace tidings {

// An open file or directory, for the durability calls that iostreams lack. Errors name the path.
class File {
 public:
  // `flags` are those of open(2). A new file is private to its owner.
  static absl::StatusOr<File> Open(const std::filesystem::path& path, int flags);

  // Gives fewer than `limit` bytes at the end of the file.
  absl::StatusOr<std::string> ReadAt(std::uint64_t offset, std::size_t limit) const;
  absl::Status WriteAt(std::uint64_t offset, std::string_view bytes) const;
  absl::Status Allocate(std::uint64_t size) const;
  absl::Status Truncate(std::uint64_t size) const;
  absl::Status Sync() const;

  // The size of a file that has no name left. Of any other, or after an error, 0.
  std::uint64_t SizeIfDeleted() const;

  // False if another open file holds the lock. The lock ends with the file, or the process.
  absl::StatusOr<bool> TryLock() const;

 private:
  File(std::filesystem::path path, FileHandle handle)
      : path_(std::move(path)), handle_(std::move(handle)) {}

  std::filesystem::path path_;
  FileHandle handle_;
};

// Syncs a file's contents, or a directory's entries.
absl::Status SyncPath(const std::filesystem::path& path);

// Unlike create_directories, makes the new entries durable and private.
absl::Status CreateDirectories(const std::filesystem::path& path);

absl::Status FileError(std::string_view action, const std::filesystem::path& path,
                       std::error_code error);

}  // namespace tidings
