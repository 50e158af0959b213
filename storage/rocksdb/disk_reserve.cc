#include "storage/rocksdb/disk_reserve.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "storage/rocksdb/file.h"

namespace tidings {
namespace {

// Room to flush every memtable. The ballast is half of it.
constexpr std::uint64_t kFullReserveBytes = 256 << 20;

absl::Status MakeBallast(const std::filesystem::path& path, std::uint64_t size) {
  TIDINGS_ASSIGN_OR_RETURN(const File file, File::Open(path, O_WRONLY | O_CREAT));
  return file.Allocate(size);
}

}  // namespace

void DiskReserve::Refresh() {
  const std::lock_guard lock(refresh_mutex_);
  written_since_refresh_ = 0;
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(ballast_.parent_path(), error);
  if (error) return;  // The next write reports what is wrong with the disk.

  const std::uint64_t reserve = std::min<std::uint64_t>(kFullReserveBytes, space.capacity / 4);
  const std::uint64_t ballast = reserve / 2;
  reserve_bytes_ = reserve;
  if (space.available < reserve / 4) {
    if (std::filesystem::remove(ballast_, error))
      spdlog::warn("The disk is full: ballast released");
  } else if (space.available > 2 * reserve &&
             std::filesystem::file_size(ballast_, error) != ballast) {
    if (const absl::Status made = MakeBallast(ballast_, ballast); !made.ok()) {
      spdlog::warn("No ballast: {}", MessageOf(made));
    }
  }

  const bool low = space.available < reserve;
  if (low_.exchange(low) == low) return;
  if (low) {
    spdlog::warn("Refusing publishes: {}", MessageOf(CheckRoom()));
  } else {
    spdlog::info("The disk has room again: accepting publishes");
  }
}

void DiskReserve::NoteWritten(std::uint64_t bytes) {
  written_since_refresh_ += bytes;
  if (written_since_refresh_ > reserve_bytes_ / 32) Refresh();
}

absl::Status DiskReserve::CheckRoom() const {
  if (!low_) return absl::OkStatus();
  return ResourceExhausted(
      "the broker's disk has under {} MiB free; acknowledge messages, delete subscriptions or "
      "free disk space, and publishing resumes",
      reserve_bytes_ >> 20);
}

}  // namespace tidings
