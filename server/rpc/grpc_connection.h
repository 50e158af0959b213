#pragma once

#include "server/rpc/call.h"
#include "server/rpc/connection.h"

namespace tidings::rpc {

// gRPC over HTTP/2. Requests that wait for their route's budget may hold `waiting_room` between
// them.
Protocol GrpcProtocol(const Runtime& runtime, Router router, ByteBudget& waiting_room);

}  // namespace tidings::rpc
