#include "server/daemon/stores.h"

#include <filesystem>

#include "storage/memory_store.h"
#include "storage/postgres/postgres_store.h"
#include "storage/rocksdb/rocksdb_store.h"

namespace tidings {

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const Settings& settings,
                                                 std::uint64_t memory_bytes) {
  if (settings.dev) return MakeMemoryStore(memory_bytes);
  if (settings.is_clustered()) {
    return OpenPostgresStore({.url = settings.store,
                              .blob_url = settings.blob_store,
                              .memory_bytes = memory_bytes,
                              .max_stored_bytes = settings.max_stored_bytes});
  }
  auto store = OpenRocksDbStore(settings.data_dir, {.memory_bytes = memory_bytes,
                                                    .max_stored_bytes = settings.max_stored_bytes,
                                                    .backup_directory = settings.backup_dir,
                                                    .backup_interval = settings.backup_interval,
                                                    .backups_kept = settings.backups_kept});
  if (!absl::IsDataLoss(store.status())) return store;
  return DataLoss("cannot serve {}: {}; tidingsd check says what is affected",
                  Quoted(settings.data_dir), MessageOf(store.status()));
}

std::string DescribeStore(const Settings& settings) {
  if (settings.dev) return "It keeps nothing on disk (--dev).";
  if (!settings.is_clustered()) {
    return fmt::format(
        "Its data is in {}.",
        Quoted(std::filesystem::absolute(settings.data_dir).lexically_normal().string()));
  }
  const std::string bucket = settings.blob_store.substr(0, settings.blob_store.find('?'));
  return fmt::format("Its data is in {}{}.", DescribePostgresUrl(settings.store),
                     bucket.empty() ? "" : " and " + Quoted(bucket));
}

}  // namespace tidings
