#pragma once

#include <functional>
#include <optional>
#include <string>

#include "server/rpc/call.h"
#include "storage/store.h"

namespace tidings::cluster {

// A method that the owner of a partition serves.
struct OwnedMethod {
  std::string path;
  rpc::Route route;  // As a broker on its own would serve it.
  // From a call's first request. Nothing if any broker can answer, as for a name that is missing.
  std::function<std::optional<PartitionId>(const Bytes& request)> partition_of;
  bool lasts = false;     // It goes on until its handler's OnDrain().
  bool delivers = false;  // Its responses hold leases.
};

// Who made a call. The owner checks the token again, and writes the audit log.
struct Caller {
  std::string authorization;
  std::string address;
};

}  // namespace tidings::cluster
