#pragma once

#include "server/broker/broker.h"
#include "server/rpc/call.h"

namespace tidings {

rpc::HandlerFactory ServeStreamingPull(Broker& broker);

}  // namespace tidings
