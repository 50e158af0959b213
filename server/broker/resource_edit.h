#pragma once

#include <optional>

#include "server/delivery/ack_id.h"
#include "server/topic/stored_resource.h"
#include "storage/store.h"

namespace tidings {

// A checked change to one catalog record, for the topic that holds it to commit.
struct ResourceEdit {
  PartitionId partition() const { return PartitionId{resource.partition()}; }
  bool creates() const { return version == CatalogVersion::kAbsent; }
  bool creates_partition() const { return creates() && OwnsPartition(resource); }

  stored::Resource resource;
  CatalogVersion version = CatalogVersion::kAbsent;  // Of the record that it was worked out from.
  bool erases = false;
  std::optional<SubscriptionId> snapshot_source;
};

// What an edit gets, with nothing done, if its record has changed since. It is then worked out
// again.
inline absl::Status StaleEdit() {
  return absl::AbortedError("others keep changing the resource at the same time; retry");
}

}  // namespace tidings
