#pragma once

#include <rocksdb/wal_filter.h>

#include <memory>

namespace tidings {

// A power cut can zero some unsynced pages and keep later ones. RocksDB may step over the zeros and
// replay what follows, which this filter prevents. It serves one opening of a database.
std::unique_ptr<rocksdb::WalFilter> EndEachWalAtItsFirstGap();

}  // namespace tidings
