#pragma once

#include "server/cluster/owned_method.h"
#include "server/rpc/channel.h"

namespace tidings::cluster {

// Serves a call by passing its bytes to another broker and back, at the pace of the slower side. It
// ends as Misdirected() if that broker cannot have had the call.
//
// The owner answers a stream's first request with an empty message, once it has taken the call.
// That is passed on too.
std::shared_ptr<rpc::CallHandler> Relay(const OwnedMethod& method,
                                        std::shared_ptr<rpc::Channel> channel, Caller caller,
                                        std::shared_ptr<rpc::Call> call);

}  // namespace tidings::cluster
