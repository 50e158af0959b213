#pragma once

#include "server/maintenance/findings.h"
#include "server/maintenance/offline_store.h"
#include "storage/rocksdb/salvage.h"

namespace tidings {

absl::Status WithSalvage(const DataDirectory& directory,
                         absl::FunctionRef<absl::Status(Salvage&)> use);

// Reads all of `directory`, which it leaves as it is, and says what is damaged. If there is a
// `copy`, an empty store, it fills that with what can be saved, made consistent.
absl::StatusOr<Findings> Rescue(const DataDirectory& directory, OfflineStore* copy);

}  // namespace tidings
