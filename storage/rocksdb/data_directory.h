#pragma once

#include <filesystem>

#include "storage/rocksdb/file.h"

namespace tidings {

// Raise it with any change to what is stored that an older build would misread.
inline constexpr int kFormatVersion = 1;

// A data directory that this process holds the lock on, in a format that this build reads.
class DataDirectory {
 public:
  // Creates and stamps the directory if need be.
  static absl::StatusOr<DataDirectory> Open(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path database() const { return path_ / "rocksdb"; }
  std::filesystem::path commit_mark() const { return path_ / "commit-mark"; }
  std::filesystem::path ballast() const { return path_ / "ballast"; }

 private:
  DataDirectory(std::filesystem::path path, File lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::filesystem::path stamp() const { return path_ / "FORMAT"; }
  absl::Status CheckStamp() const;
  absl::Status WriteStamp() const;

  std::filesystem::path path_;
  File lock_;
};

}  // namespace tidings
