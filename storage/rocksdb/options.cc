#include "storage/rocksdb/options.h"

#include <rocksdb/cache.h>
#include <rocksdb/env.h>
#include <rocksdb/file_checksum.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <spdlog/spdlog.h>

#include <array>
#include <cstdio>

#include "core/byte_size.h"
#include "core/status.h"
#include "storage/rocksdb/disk_reserve.h"
#include "storage/rocksdb/file_system.h"
#include "storage/rocksdb/keys.h"
#include "storage/rocksdb/tally.h"

namespace tidings {
namespace {

// RocksDB's own logger writes a file in the database's directory, and aborts if the disk is full.
class ForwardingLogger final : public rocksdb::Logger {
 public:
  using Logger::Logger;

  void LogHeader(const char* /*format*/, va_list /*arguments*/) override {}

  void Logv(const char* format, va_list arguments) override {
    Logv(rocksdb::INFO_LEVEL, format, arguments);
  }

  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list arguments) override {
    if (level < GetInfoLogLevel() || level == rocksdb::HEADER_LEVEL) return;
    std::array<char, 512> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    // Its warnings are routine, such as a write that waits for a flush.
    spdlog::log(level == rocksdb::WARN_LEVEL ? spdlog::level::debug : spdlog::level::err,
                "RocksDB: {}", Quoted(line.data()));
  }
};

rocksdb::ColumnFamilyOptions CommonOptions(rocksdb::BlockBasedTableOptions table) {
  table.block_size = 16 << 10;
  // Partitioned and cached, so that neither memory nor start-up time grows with the backlog.
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.cache_index_and_filter_blocks = true;

  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kNoCompression;
  options.level_compaction_dynamic_level_bytes = true;
  options.max_write_buffer_number = DatabaseSizes::kBuffersPerFamily;
  options.max_compaction_bytes = DiskReserve::kLargestCompactionBytes;
  options.merge_operator = TallyAddition();
  return options;
}

rocksdb::ColumnFamilyOptions StateOptions(const DatabaseSizes& sizes) {
  // De-duplication looks up many keys that are not there.
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(sizes.state_cache, 2);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.partition_filters = true;
  rocksdb::ColumnFamilyOptions options = CommonOptions(table);
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.write_buffer_size = sizes.state_buffer;
  options.compression = rocksdb::kLZ4Compression;
  return options;
}

rocksdb::ColumnFamilyOptions LogOptions(const DatabaseSizes& sizes) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(sizes.log_cache, 0);
  rocksdb::ColumnFamilyOptions options = CommonOptions(table);
  options.write_buffer_size = sizes.log_buffer;
  // Compaction then moves keys and leaves payloads where they are. A blob file goes once all of it
  // is garbage, as happens in a queue. Database::Reclaim() deals with the exceptions.
  options.enable_blob_files = true;
  options.min_blob_size = 256;
  options.enable_blob_garbage_collection = false;
  return options;
}

}  // namespace

std::shared_ptr<rocksdb::Logger> SilentLogger() {
  return std::make_shared<ForwardingLogger>(rocksdb::HEADER_LEVEL);
}

rocksdb::DBOptions DatabaseOptions(const DatabaseSizes& sizes) {
  rocksdb::DBOptions options;
  options.env = EnvForQueues();
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  options.info_log = std::make_shared<ForwardingLogger>(rocksdb::WARN_LEVEL);
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;

  // The stricter modes refuse a harmless torn tail. CommitMark catches what this one hides.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  // A restart must be quick, and must work on a full disk.
  options.avoid_flush_during_recovery = true;
  options.skip_stats_update_on_db_open = true;
  options.max_total_wal_size = sizes.log_buffer * 10 / 3;
  options.max_open_files = 512;
  options.advise_random_on_open = false;  // A backlog is read in order: let the kernel read ahead.
  // After an error the store reopens the database, so that no write outlives its failed sync.
  options.max_bgerror_resume_count = 0;

  options.allow_concurrent_memtable_write = false;  // One thread writes at a time.
  options.avoid_unnecessary_blocking_io = true;
  options.max_background_jobs = 3;
  // Each change gets a new manifest, since RocksDB cannot open one whose last append was torn.
  options.max_manifest_file_size = 1;
  options.manifest_preallocation_size = 64 << 10;
  // With these a backup skips unchanged files unread, and notices damage in those that it copies.
  options.file_checksum_gen_factory = rocksdb::GetFileChecksumGenCrc32cFactory();
  options.bytes_per_sync = 2 * kMiB;  // So that a flush does not hold up a commit's sync for long.
  return options;
}

std::vector<rocksdb::ColumnFamilyDescriptor> ColumnFamilies(const DatabaseSizes& sizes) {
  return {{rocksdb::kDefaultColumnFamilyName, StateOptions(sizes)},
          {rocksdb_keys::kLogFamily, LogOptions(sizes)}};
}

}  // namespace tidings
