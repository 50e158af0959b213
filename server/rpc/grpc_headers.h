// The headers and trailers of the gRPC protocol.
#pragma once

#include <string_view>
#include <vector>

#include "core/status.h"
#include "core/time.h"
#include "server/rpc/http2_session.h"

namespace tidings::rpc {

const std::vector<Header>& ResponseHeaders();

std::vector<Header> StatusTrailers(const absl::Status& status);

// Reads a `grpc-timeout` such as "100m". Gives Duration::max() if it is malformed.
Duration ParseTimeout(std::string_view text);

}  // namespace tidings::rpc
