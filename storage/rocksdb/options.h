// How RocksDB is set up to serve as a queue.
#pragma once

#include <rocksdb/options.h>

namespace tidings {

rocksdb::DBOptions DatabaseOptions();

// For the default column family: the catalog and the partitions' state.
rocksdb::ColumnFamilyOptions StateOptions();

// For the column family of log records.
rocksdb::ColumnFamilyOptions LogOptions();

}  // namespace tidings
