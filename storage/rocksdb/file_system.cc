#include "storage/rocksdb/file_system.h"

#include <fcntl.h>
#include <rocksdb/file_system.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "storage/rocksdb/file.h"

namespace tidings {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// How busy the disk is, by the sizes of the write-ahead log's latest syncs. Only speed depends on
// it.
class DiskLoad {
 public:
  void NoteSync(std::uint64_t bytes) {
    light_syncs_ = bytes <= kLightSyncBytes ? light_syncs_ + 1 : 0;
    heavy_syncs_ = bytes >= kHeavySyncBytes ? heavy_syncs_ + 1 : 0;
  }

  // Each file earns its zeros anew: it may be that of another database.
  void NoteNewFile() { light_syncs_ = 0; }

  bool is_light() const { return light_syncs_ >= kSyncsInARow; }
  bool is_saturated() const { return heavy_syncs_ >= kSyncsInARow; }

 private:
  static constexpr std::uint64_t kLightSyncBytes = 32 << 10;
  static constexpr std::uint64_t kHeavySyncBytes = 512 << 10;
  static constexpr std::uint64_t kSyncsInARow = 16;

  std::atomic<std::uint64_t> light_syncs_ = 0;
  std::atomic<std::uint64_t> heavy_syncs_ = 0;
};

// A commit waits for the zeros, so there are only enough for a few dozen like it.
constexpr std::uint64_t kAppendsZeroedAhead = 32;
constexpr std::uint64_t kLeastZeroedBytes = 64 << 10;
constexpr std::uint64_t kMostZeroedBytes = 2 << 20;

class ZeroedWal final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  ZeroedWal(std::unique_ptr<FSWritableFile> file, File same_file, DiskLoad& load)
      : FSWritableFileOwnerWrapper(std::move(file)),
        same_file_(std::move(same_file)),
        load_(load) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    const std::uint64_t end = end_ += data.size();
    if (end > zeroed_end_ && load_.is_light()) {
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
    if (const std::uint64_t bytes = end - synced_end_.exchange(end); bytes > 0)
      load_.NoteSync(bytes);
    return target()->Sync(options, debug);
  }

 private:
  const File same_file_;
  DiskLoad& load_;
  std::uint64_t zeroed_end_ = 0;
  // A sync may run beside an append.
  std::atomic<std::uint64_t> end_ = 0;
  std::atomic<std::uint64_t> synced_end_ = 0;
};

absl::Status SyncWalFilesIn(const std::filesystem::path& directory) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
    if (entry.path().extension() != ".log") continue;
    const absl::Status synced = SyncPath(entry.path());
    // RocksDB deletes a file in the background once all of it is flushed.
    if (!synced.ok() && std::filesystem::exists(entry.path(), error)) return synced;
  }
  return error ? FileError("list", directory, error) : SyncPath(directory);
}

IOStatus AsIoError(const absl::Status& status) {
  return IOStatus::IOError(std::string(status.message()));
}

class QueueFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  QueueFileSystem() : FileSystemWrapper(FileSystem::Default()) {}

  const char* Name() const override { return "QueueFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    if (!path.ends_with(".log")) return target()->NewWritableFile(path, options, file, debug);
    const absl::Status synced = SyncWalFilesIn(std::filesystem::path(path).parent_path());
    if (!synced.ok()) return AsIoError(synced);
    IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (!status.ok()) return status;
    absl::StatusOr<File> same_file = File::Open(path, O_WRONLY);
    if (!same_file.ok()) return AsIoError(same_file.status());
    load_.NoteNewFile();
    *file = std::make_unique<ZeroedWal>(std::move(*file), *std::move(same_file), load_);
    return status;
  }

  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    const absl::StatusOr<File> file = File::Open(path, O_WRONLY);
    IOStatus status = target()->DeleteFile(path, options, debug);
    if (status.ok() && file.ok()) FreeInSteps(*file);
    return status;
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    const absl::Status synced = SyncPath(std::filesystem::path(to).parent_path());
    return synced.ok() ? target()->RenameFile(from, to, options, debug) : AsIoError(synced);
  }

 private:
  // Closing the file frees the rest. A saturated disk has no time to spare for the pauses.
  void FreeInSteps(const File& file) const {
    constexpr std::uint64_t kStepBytes = 4 << 20;
    for (std::uint64_t size = file.SizeIfDeleted(); size > kStepBytes && !load_.is_saturated();) {
      const auto started = std::chrono::steady_clock::now();
      size -= kStepBytes;
      if (!file.Truncate(size).ok()) return;
      std::this_thread::sleep_for(std::chrono::steady_clock::now() - started);
    }
  }

  DiskLoad load_;
};

}  // namespace

rocksdb::Env* EnvForQueues() {
  // Never destroyed: RocksDB's background threads outlive main().
  static rocksdb::Env* const kEnv =
      rocksdb::NewCompositeEnv(std::make_shared<QueueFileSystem>()).release();
  return kEnv;
}

}  // namespace tidings
