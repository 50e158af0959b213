#pragma once

#include <memory>

#include "server/rpc/channel.h"

namespace tidings::rpc {

// Channel::Make(), whose tick is a second. While calls are under way, a silent server is pinged
// after two ticks, and left after nine. Failures to connect are logged once they have gone on for
// two.
std::shared_ptr<Channel> MakeGrpcChannel(AsioRuntime& runtime, Channel::Options options,
                                         Duration tick);

}  // namespace tidings::rpc
