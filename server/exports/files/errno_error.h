#pragma once

#include <string_view>

#include "core/status.h"

namespace tidings {

// The error for `errno`, as in "cannot ACTION: No space left on device".
absl::Status ErrnoError(std::string_view action);

}  // namespace tidings
