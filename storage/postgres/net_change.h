#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/store.h"

namespace tidings::pgstore {

// The keys from `low` to `high`, both included, as the database's signed numbers.
struct KeySpan {
  // Nothing if no key that can be stored is in `keys`.
  static std::optional<KeySpan> Of(SequenceRange keys);

  std::int64_t low;
  std::int64_t high;
};

std::size_t SizeOf(const LogRecord& record);

// What several commits of one partition come to, as erasures that are followed by writes.
struct NetChange {
  struct Record {
    std::vector<Bytes> parts;
    std::size_t size = 0;

    // As in the table `log`: set if it is kept outside its row.
    std::optional<std::int64_t> number;
    std::optional<std::int64_t> piece_count;
    std::optional<std::int64_t> start;
    std::optional<std::int64_t> checksum;
  };

  // Only the first commit may change the catalog.
  void Add(Commit commit);

  bool wipes = false;  // All that was there before goes.
  bool ends = false;   // The partition is erased at the end.
  std::vector<KeySpan> log_erasures;
  std::vector<KeyRange> state_erasures;
  absl::btree_map<Sequence, Record> log;
  absl::btree_map<std::string, std::optional<std::string>> state;
  std::vector<CatalogEntry> catalog;
};

}  // namespace tidings::pgstore
