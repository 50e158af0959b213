#pragma once

#include "server/cluster/announcer.h"

namespace tidings::cluster {

// Asks each member whether it is there, and replies with the roster as it is after that.
void GatherStatus(const Catalog& catalog, Membership& membership, Announcer& announcer,
                  bool with_topics, Reply<absl::StatusOr<v1::ClusterStatus>> reply);

}  // namespace tidings::cluster
