#pragma once

#include <cstddef>
#include <string>

#include "server/exports/tables/value.h"

namespace tidings {

inline constexpr std::size_t kMaxRowBytes = 64 << 20;

// Fails once `row` is longer than kMaxRowBytes.
bool HasRoom(const std::string& row, Misfit& misfit);

// Bytes become base64, maps objects, and enums, times and floats that are not finite strings.
bool AppendJson(const Value& value, std::string& out, Misfit& misfit);

}  // namespace tidings
