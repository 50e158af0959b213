#pragma once

#include <cstddef>

#include "storage/postgres/bucket.h"
#include "storage/postgres/link.h"
#include "storage/postgres/loop.h"

namespace tidings::pgstore {

// Deletes the objects that are due, and copies what is left of those that are mostly unused, so
// that they can go too. It works from the table of objects, and never lists the bucket.
class ObjectCollector {
 public:
  ObjectCollector(Database& database, Bucket& bucket);

 private:
  Instant Step();

  // These return whether they found work.
  absl::StatusOr<bool> DeleteDue();
  absl::StatusOr<bool> RepackSparse();

  Database& database_;
  Bucket& bucket_;
  Link link_;
  bool is_failing_ = false;
  Loop loop_{"store-objects", [this] { return Step(); }};
};

}  // namespace tidings::pgstore
