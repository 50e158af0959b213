#pragma once

#include <string_view>

#include "core/bytes.h"
#include "core/status.h"

namespace tidings::rpc {

// INVALID_ARGUMENT, because clients would retry RESOURCE_EXHAUSTED.
absl::Status RequestTooLarge(std::size_t limit);

// Expands a request in the gzip or zlib format. It stops as soon as that passes `limit`.
absl::StatusOr<Bytes> Inflate(std::string_view compressed, std::size_t limit);

}  // namespace tidings::rpc
