#include "storage/rocksdb/file_system.h"

#include <fcntl.h>
#include <rocksdb/file_system.h>

#include <chrono>
#include <thread>

#include "storage/rocksdb/file.h"
#include "storage/rocksdb/zeroed_wal.h"

namespace tidings {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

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
    *file = WithZerosAhead(std::move(*file), *std::move(same_file), heavy_syncs_);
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
    for (std::uint64_t size = file.SizeIfDeleted(); size > kStepBytes && !heavy_syncs_.holds();) {
      const auto started = std::chrono::steady_clock::now();
      size -= kStepBytes;
      if (!file.Truncate(size).ok()) return;
      std::this_thread::sleep_for(std::chrono::steady_clock::now() - started);
    }
  }

  SyncStreak heavy_syncs_;
};

}  // namespace

rocksdb::Env* EnvForQueues() {
  // Never destroyed: RocksDB's background threads outlive main().
  static rocksdb::Env* const kEnv =
      rocksdb::NewCompositeEnv(std::make_shared<QueueFileSystem>()).release();
  return kEnv;
}

}  // namespace tidings
