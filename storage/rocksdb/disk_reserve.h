#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>

#include "core/status.h"

namespace tidings {

// Keeps the disk from filling, because on a full disk RocksDB cannot even record a delete.
//
// Publishes stop while a reserve is still free. If something else takes that too, a ballast file is
// deleted to make room, and is made again once there is plenty. Thread-safe.
class DiskReserve {
 public:
  explicit DiskReserve(std::filesystem::path ballast) : ballast_(std::move(ballast)) {}

  // Looks at the disk, and acts on what it finds.
  void Refresh();

  // Refreshes often enough that writes cannot use up the reserve unnoticed.
  void NoteWritten(std::uint64_t bytes);

  bool low() const { return low_; }
  absl::Status CheckRoom() const;

 private:
  const std::filesystem::path ballast_;
  std::mutex refresh_mutex_;
  std::atomic<std::uint64_t> written_since_refresh_ = 0;
  std::atomic<std::uint64_t> reserve_bytes_ = 0;
  std::atomic<bool> low_ = false;
};

}  // namespace tidings
