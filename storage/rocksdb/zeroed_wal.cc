#include "storage/rocksdb/zeroed_wal.h"

#include <algorithm>

namespace tidings {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

constexpr std::uint64_t kLightSyncBytes = 32 << 10;
constexpr std::uint64_t kHeavySyncBytes = 512 << 10;

// A commit waits for the zeros, so there are only enough for a few dozen like it.
constexpr std::uint64_t kAppendsZeroedAhead = 32;
constexpr std::uint64_t kLeastZeroedBytes = 64 << 10;
constexpr std::uint64_t kMostZeroedBytes = 2 << 20;

class ZeroedWal final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  ZeroedWal(std::unique_ptr<FSWritableFile> file, File same_file, SyncStreak& heavy_syncs)
      : FSWritableFileOwnerWrapper(std::move(file)),
        same_file_(std::move(same_file)),
        heavy_syncs_(heavy_syncs) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    const std::uint64_t end = end_ += data.size();
    if (end > zeroed_end_ && light_syncs_.holds()) {
      const std::uint64_t size =
          std::clamp(kAppendsZeroedAhead * data.size(), kLeastZeroedBytes, kMostZeroedBytes);
      // Only for speed: if the disk is at fault, the append says so.
      same_file_.WriteAt(end, std::string(size, '\0')).IgnoreError();
      zeroed_end_ = end + size;
    }
    return target()->Append(data, options, debug);
  }

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/,
                  IODebugContext* debug) override {
    return Append(data, options, debug);
  }

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    const std::uint64_t end = end_;
    if (const std::uint64_t bytes = end - synced_end_.exchange(end); bytes > 0) {
      light_syncs_.Note(bytes <= kLightSyncBytes);
      heavy_syncs_.Note(bytes >= kHeavySyncBytes);
    }
    return target()->Sync(options, debug);
  }

 private:
  const File same_file_;
  SyncStreak& heavy_syncs_;
  SyncStreak light_syncs_;
  std::uint64_t zeroed_end_ = 0;
  // A sync may run beside an append.
  std::atomic<std::uint64_t> end_ = 0;
  std::atomic<std::uint64_t> synced_end_ = 0;
};

}  // namespace

std::unique_ptr<rocksdb::FSWritableFile> WithZerosAhead(
    std::unique_ptr<rocksdb::FSWritableFile> file, File same_file, SyncStreak& heavy_syncs) {
  return std::make_unique<ZeroedWal>(std::move(file), std::move(same_file), heavy_syncs);
}

}  // namespace tidings
