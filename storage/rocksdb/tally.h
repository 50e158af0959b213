// A count of commits in each column family, which every write adds to rather than replaces.
//
// RocksDB does not notice that a write-ahead log has gone, or was cut short, if a later one is
// whole. The last commit is then there, but a tally falls short of its number.
#pragma once

#include <rocksdb/options.h>

namespace tidings {

// Its values and merge operands are big-endian numbers. No partition's keys are this short.
inline constexpr const char* kTallyKey = "t";

// Makes a merge in the column family an addition.
rocksdb::ColumnFamilyOptions WithTally(rocksdb::ColumnFamilyOptions options);

}  // namespace tidings
