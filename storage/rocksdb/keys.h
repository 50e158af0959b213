// The store's contents as RocksDB keys. Numbers are eight bytes, big-endian.
//
// The default column family holds:
//   "c" key                 a catalog version, then the value
//   "i"                     the id ceiling
//   "n"                     the number of the last commit
//   "p" partition key       state
//   "u"                     a random number that tells this store from others
// The log's holds:
//   partition sequence      a record
// Both hold:
//   "t"                     a tally of commits
#pragma once

#include <string>

#include "core/big_endian.h"
#include "storage/store.h"

namespace tidings::rocksdb_keys {

inline constexpr const char* kLogFamily = "log";

inline constexpr const char* kCatalogPrefix = "c";
inline constexpr const char* kIdCeiling = "i";
inline constexpr const char* kLastCommit = "n";
inline constexpr const char* kStatePrefix = "p";
inline constexpr const char* kTally = "t";
inline constexpr const char* kIdentity = "u";

inline constexpr std::size_t kLogKeyBytes = 2 * kBigEndianBytes;

inline KeyRange Catalog() { return {kCatalogPrefix, "d"}; }

inline std::string State(PartitionId partition, std::string_view key) {
  return (kStatePrefix + BigEndian(static_cast<std::uint64_t>(partition))).append(key);
}

inline KeyRange State(PartitionId partition, const KeyRange& keys) {
  return {State(partition, keys.begin), State(partition, keys.end)};
}

inline KeyRange AllState(PartitionId partition) {
  return {State(partition, ""), State(PartitionId{static_cast<std::uint64_t>(partition) + 1}, "")};
}

inline std::string Log(PartitionId partition, Sequence key) {
  return BigEndian(static_cast<std::uint64_t>(partition)) + BigEndian(ValueOf(key));
}

inline KeyRange Log(PartitionId partition, SequenceRange keys) {
  return {Log(partition, keys.begin), Log(partition, keys.end)};
}

inline KeyRange AllLog(PartitionId partition) { return Log(partition, {Sequence{}, kEndOfTime}); }

// These take a key and value as RocksDB has them.
inline CatalogEntry ToCatalogEntry(std::string_view key, std::string_view value) {
  return {std::string(key.substr(1)), std::string(value.substr(kBigEndianBytes)),
          CatalogVersion{ReadBigEndian(value)}};
}

inline StateEntry ToStateEntry(std::string_view key, std::string_view value) {
  return {std::string(key.substr(1 + kBigEndianBytes)), std::string(value)};
}

inline PartitionId PartitionOfLog(std::string_view key) { return PartitionId{ReadBigEndian(key)}; }

inline Sequence SequenceOfLog(std::string_view key) {
  return Sequence{ReadBigEndian(key.substr(kBigEndianBytes))};
}

inline LogRecord ToLogRecord(std::string_view key, std::string_view value) {
  return {SequenceOfLog(key), {Bytes(std::string(value))}};
}

}  // namespace tidings::rocksdb_keys
