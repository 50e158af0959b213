#pragma once

#include <atomic>

#include "server/broker/topic_hosts.h"
#include "server/cluster/membership.h"
#include "server/cluster/owned_method.h"

namespace tidings::cluster {

// What routed calls share. Thread-safe.
struct Routing {
  Runtime& runtime;
  const TopicHosts& hosts;
  Membership& membership;
  std::atomic<std::uint64_t> forwarded_calls = 0;
};

// Serves a call wherever its partition is: here with what `start` makes, or through its owner.
// While the partition is between brokers, the call waits. It is never made again once anything may
// have come of it.
std::shared_ptr<rpc::CallHandler> RouteToOwner(Routing& routing, const OwnedMethod& method,
                                               Caller caller, rpc::HandlerFactory start,
                                               std::shared_ptr<rpc::Call> call);

// Serves a call that another broker has forwarded, or ends it as Misdirected().
std::shared_ptr<rpc::CallHandler> ServeAsOwner(Routing& routing, const OwnedMethod& method,
                                               rpc::HandlerFactory start,
                                               std::shared_ptr<rpc::Call> call);

}  // namespace tidings::cluster
