#pragma once

#include <rocksdb/file_system.h>

#include <atomic>
#include <cstdint>
#include <memory>

#include "storage/rocksdb/file.h"

namespace tidings {

// Whether all of the latest syncs were of one kind. Only speed depends on it.
class SyncStreak {
 public:
  void Note(bool is_of_the_kind) { length_ = is_of_the_kind ? length_ + 1 : 0; }
  bool holds() const { return length_ >= kLeastLength; }

 private:
  static constexpr std::uint64_t kLeastLength = 16;

  std::atomic<std::uint64_t> length_ = 0;
};

// A file of the write-ahead log that, under light load, writes zeros ahead of its end. RocksDB
// reads them as that end. A sync of bytes that replace others changes no file system metadata, and
// ends sooner than one of an append.
//
// `same_file` is `file`, opened again. `heavy_syncs` learns of syncs that saturate the disk.
std::unique_ptr<rocksdb::FSWritableFile> WithZerosAhead(
    std::unique_ptr<rocksdb::FSWritableFile> file, File same_file, SyncStreak& heavy_syncs);

}  // namespace tidings
