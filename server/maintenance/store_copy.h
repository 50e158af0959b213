// Copies between stores of any engine. No record is opened, so no key is needed. Every call blocks.
#pragma once

#include <cstdint>

#include "server/maintenance/offline_store.h"
#include "server/maintenance/store_contents.h"

namespace tidings {

struct CopySummary {
  std::uint64_t topics = 0;
  std::uint64_t subscriptions = 0;
  std::uint64_t other_resources = 0;
  std::uint64_t batches = 0;
  std::uint64_t bytes = 0;
};

absl::StatusOr<bool> IsEmpty(StoreContents& store);

// Fills an empty `target`, and reads it back. It fails if a broker has started on `source`
// meanwhile. From then on, `target` gives out no id that `source` has.
absl::StatusOr<CopySummary> CopyStore(StoreContents& source, OfflineStore& target);

// Erases all that CopyStore() has written, however far it got.
absl::Status EraseCopy(OfflineStore& target);

}  // namespace tidings
