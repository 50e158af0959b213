#pragma once

#include "server/broker/broker.h"
#include "server/rpc/call.h"

namespace tidings {

rpc::HandlerFactory ServePull(Broker& broker, const Runtime& runtime);

}  // namespace tidings
