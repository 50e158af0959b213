#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <vector>

#include "storage/store.h"

namespace tidings {

// All that a store holds, while no broker serves it. Every call blocks.
class StoreContents {
 public:
  virtual ~StoreContents() = default;

  virtual absl::StatusOr<std::vector<CatalogEntry>> ReadCatalog() = 0;

  // Above every id that the store has given out.
  virtual absl::StatusOr<std::uint64_t> ReadIdCeiling() = 0;

  // These go in key order, hold little at a time, and end with the first error of `visit`.
  virtual absl::Status VisitState(PartitionId id,
                                  absl::FunctionRef<absl::Status(StateEntry)> visit) = 0;
  virtual absl::Status VisitLog(PartitionId id,
                                absl::FunctionRef<absl::Status(LogRecord)> visit) = 0;
};

// The end of the range of all state keys, each of which starts with a letter.
inline constexpr const char* kEndOfState = "\xff";

}  // namespace tidings
