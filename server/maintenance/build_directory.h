#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>
#include <memory>

#include "storage/rocksdb/data_directory.h"

namespace tidings {

using HeldDirectory = std::shared_ptr<const DataDirectory>;

// Makes a new data directory, which no daemon serves unless `fill` succeeds.
template <typename Result>
absl::StatusOr<Result> BuildDirectory(
    const std::filesystem::path& path,
    absl::FunctionRef<absl::StatusOr<Result>(const HeldDirectory&)> fill) {
  TIDINGS_ASSIGN_OR_RETURN(const HeldDirectory directory, DataDirectory::Create(path));
  absl::StatusOr<Result> result = fill(directory);
  absl::Status status = result.ok() ? directory->Stamp() : result.status();
  if (status.ok()) return result;
  directory->Discard();
  return status;
}

}  // namespace tidings
