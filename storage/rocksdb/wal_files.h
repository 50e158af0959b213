#pragma once

#include <rocksdb/env.h>

namespace tidings {

// The default environment, but for how it treats the files of the write-ahead log.
//
// It syncs the earlier files before it starts a new one, so that a power cut can only shorten the
// log and never leave a gap in it. They may hold writes that a killed process never synced.
//
// Under light load it writes zeros ahead of the log's end, which RocksDB reads as that end. A sync
// of bytes that replace others changes no file system metadata, and ends sooner than one of an
// append.
rocksdb::Env* EnvForWalFiles();

}  // namespace tidings
