// Admin's side of the service tidings.v1.Cluster.
#include "client/src/admin_calls.h"
#include "tidings/admin.h"
#include "tidings/v1/cluster.pb.h"

namespace tidings::inline client_v1 {
namespace {

ClusterBroker::State BrokerStateFromProto(operator_api::ClusterBroker::State state) {
  switch (state) {
    case operator_api::ClusterBroker::STARTING:
      return ClusterBroker::State::kStarting;
    case operator_api::ClusterBroker::SERVING:
      return ClusterBroker::State::kServing;
    case operator_api::ClusterBroker::LEAVING:
      return ClusterBroker::State::kLeaving;
    default:
      return ClusterBroker::State::kUnknown;
  }
}

}  // namespace

absl::StatusOr<ClusterStatus> Admin::GetClusterStatus(const ClusterStatusOptions& options) const {
  operator_api::GetClusterStatusRequest request;
  request.set_with_topics(options.with_topics);
  CallOptions call = kSafeToRepeat;
  call.timeout = options.timeout;
  const auto found = connection_->Call<operator_api::ClusterStatus>(
      "/tidings.v1.Cluster/GetClusterStatus", request, call);
  if (!found.ok()) return found.status();
  ClusterStatus status{.answered_by = found->answered_by(),
                       .unowned_topics = found->unowned_topics()};
  for (const operator_api::ClusterBroker& broker : found->brokers()) {
    status.brokers.push_back({.id = broker.id(),
                              .address = broker.address(),
                              .peer_address = broker.peer_address(),
                              .state = BrokerStateFromProto(broker.state()),
                              .version = broker.version(),
                              .start_time = TimeFromProto(broker.start_time()),
                              .reachable = broker.reachable(),
                              .topic_count = broker.topic_count(),
                              .topics = {broker.topics().begin(), broker.topics().end()}});
  }
  return status;
}

}  // namespace tidings::inline client_v1
