#pragma once

#include "server/broker/tenancy.h"
#include "server/cluster/membership.h"
#include "server/cluster/owned_method.h"

namespace tidings::cluster {

// Where a call's partition is.
struct Place {
  bool is_here() const { return !partition || tenancy; }

  std::optional<PartitionId> partition;
  TenancyPtr tenancy;
};

// Serves a call on this broker with what `start` makes, which must outlive the call. It holds
// the tenancy, if there is one, and ends a lasting call when the topic leaves.
std::shared_ptr<rpc::CallHandler> Host(const OwnedMethod& method, const rpc::HandlerFactory& start,
                                       const Membership& membership, Place place,
                                       std::shared_ptr<rpc::Call> call);

}  // namespace tidings::cluster
