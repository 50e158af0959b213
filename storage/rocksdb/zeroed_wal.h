#pragma once

#include <rocksdb/env.h>

namespace tidings {

// The default environment, except that under light load it writes zeros ahead of the write-ahead
// log's end. A sync of bytes that replace others changes no file system metadata, and takes about
// half as long as one of an append. RocksDB reads zeros as the end of the log.
rocksdb::Env* EnvWithZeroedWal();

}  // namespace tidings
