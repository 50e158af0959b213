#pragma once

#include "core/reply.h"
#include "server/rpc/call.h"

namespace tidings::cluster {

// Makes a unary call, on the broker's own behalf, to the handler that `start` makes. Both the
// handler and `reply` run on `strand`, and calls start there in order.
void CallInside(std::shared_ptr<Strand> strand, rpc::HandlerFactory start, Bytes request,
                Reply<absl::StatusOr<absl::Cord>> reply);

}  // namespace tidings::cluster
