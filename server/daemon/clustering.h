#pragma once

#include "server/cluster/cluster.h"
#include "server/daemon/settings.h"

namespace tidings {

// Gives null for a broker that has its store to itself.
absl::StatusOr<std::unique_ptr<cluster::Cluster>> MakeCluster(const Settings& settings,
                                                              AsioRuntime& runtime, Broker& broker,
                                                              MethodTable& methods);

}  // namespace tidings
