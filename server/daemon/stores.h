// The store that the settings choose.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "server/daemon/settings.h"
#include "storage/store.h"

namespace tidings {

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const Settings& settings,
                                                 std::uint64_t memory_bytes);

// A sentence that says where the data is. It holds no password.
std::string DescribeStore(const Settings& settings);

}  // namespace tidings
