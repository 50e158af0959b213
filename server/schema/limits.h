#pragma once

#include <cstddef>

namespace tidings {

// How deep a message's records, arrays, maps and submessages may nest.
inline constexpr int kMaxMessageNesting = 100;

// A name is repeated in the full name of all that it encloses, so long ones multiply in memory.
inline constexpr std::size_t kMaxSchemaNameBytes = 255;

}  // namespace tidings
