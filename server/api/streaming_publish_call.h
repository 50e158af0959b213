#pragma once

#include "server/broker/broker.h"
#include "server/rpc/call.h"

namespace tidings {

rpc::HandlerFactory ServeStreamingPublish(Broker& broker);

}  // namespace tidings
