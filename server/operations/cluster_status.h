#pragma once

#include "server/operations/operations.h"
#include "tidings/v1/cluster.pb.h"

namespace tidings {

void GetClusterStatus(Broker& broker, const v1::GetClusterStatusRequest& request,
                      Respond<v1::ClusterStatus> respond);

}  // namespace tidings
