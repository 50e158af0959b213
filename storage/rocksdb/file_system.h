#pragma once

#include <rocksdb/env.h>

namespace tidings {

// The default environment, with these changes.
//
// It syncs the earlier files of the write-ahead log before it starts a new one, so that a power cut
// can only shorten the log and never leave a gap in it. They may hold writes that a killed process
// never synced.
//
// It syncs the directory before a rename, so that CURRENT never names a manifest that is not there.
//
// Under light load it writes zeros ahead of the log's end (zeroed_wal.h).
//
// It frees a deleted file in steps, between which commits get their turn. Where the file system
// tells the disk of freed blocks, a whole file at once would hold them up.
rocksdb::Env* EnvForQueues();

}  // namespace tidings
