#pragma once

#include <filesystem>

#include "server/maintenance/store_contents.h"

namespace tidings {

// Locks a data directory for `use`, and changes no byte of it. Any damage is an error.
absl::Status WithDirectoryContents(const std::filesystem::path& path,
                                   absl::FunctionRef<absl::Status(StoreContents&)> use);

}  // namespace tidings
