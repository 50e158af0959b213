#pragma once

#include <filesystem>
#include <memory>

#include "storage/store.h"

namespace tidings {

// Opens the durable store in `directory`, creating it if need be. Fails if another process has it
// open, if a newer build wrote it, or if confirmed commits are missing from it.
absl::StatusOr<std::unique_ptr<Store>> OpenRocksDbStore(const std::filesystem::path& directory);

}  // namespace tidings
