#pragma once

#include <cstdint>
#include <set>

#include "storage/postgres/bucket.h"
#include "storage/postgres/link.h"
#include "storage/postgres/loop.h"

namespace tidings::pgstore {

// Deletes the objects that are due, and copies what is left of those that are mostly unused, so
// that they can go too. It works from the table of objects, and never lists the bucket.
//
// In a copy of a database it leaves the objects that came with the copy, even unused ones: the
// original may need them, or be restored to a time when it did.
class ObjectCollector {
 public:
  ObjectCollector(Database& database, Bucket& bucket);

 private:
  Instant Step();

  // A database that this broker has followed through a restart or a failover is no copy, so it is
  // given back the lineages that it had.
  absl::Status KeepLineages();

  // These return whether they found work.
  absl::StatusOr<bool> DeleteDue();
  absl::StatusOr<bool> RepackSparse();

  Database& database_;
  Bucket& bucket_;
  Link link_;
  std::set<std::int64_t> lineages_{bucket_.lineage()};
  bool is_failing_ = false;
  bool has_left_objects_ = false;
  Loop loop_{"store-objects", [this] { return Step(); }};
};

}  // namespace tidings::pgstore
