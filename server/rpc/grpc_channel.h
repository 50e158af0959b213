#pragma once

#include <memory>

#include "server/rpc/channel.h"

namespace tidings::rpc {

// Channel::Make(), whose tick is a second. While calls are under way, a silent server is pinged
// after two ticks, and left after nine.
std::shared_ptr<Channel> MakeGrpcChannel(AsioRuntime& runtime, Channel::Options options,
                                         Duration tick);

}  // namespace tidings::rpc
