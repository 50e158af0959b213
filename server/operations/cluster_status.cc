#include "server/operations/cluster_status.h"

#include "server/broker/peers.h"

namespace tidings {

void GetClusterStatus(Broker& broker, const v1::GetClusterStatusRequest& request,
                      Respond<v1::ClusterStatus> respond) {
  if (broker.peers() == nullptr) {
    return respond(FailedPrecondition(
        "the broker is in no cluster; brokers form one when they share --store postgres://..."));
  }
  broker.peers()->GetStatus(request.with_topics(), std::move(respond));
}

}  // namespace tidings
