#pragma once

#include <absl/container/node_hash_map.h>

#include "server/api/unary.h"
#include "server/broker/broker.h"
#include "server/cluster/routed_call.h"

namespace tidings::cluster {

// Decides where each method is served, and has the routes of the port for brokers. Thread-safe once
// it is set up.
class Switchboard {
 public:
  using PartitionOf = decltype(OwnedMethod::partition_of);

  Switchboard(Broker& broker, Routing& routing) : broker_(broker), routing_(routing) {}

  // Puts itself in front of the clients' routes, which are by path.
  void TakeOver(absl::node_hash_map<std::string, rpc::Route>& routes);

  // For a method of tidings.peer.Peer.
  const OwnedMethod& AddPeerMethod(std::string_view name, ByteBudget& budget, UnaryMethod serve,
                                   PartitionOf partition_of);

  const rpc::Route* FindForPeer(std::string_view path) const;

 private:
  void RequireLease(rpc::Route& route) const;
  void SendToOwner(const OwnedMethod& method, rpc::Route& route) const;
  void OpenToPeers(const OwnedMethod& method, ByteBudget& budget);
  std::optional<PartitionId> PartitionNamedIn(const Bytes& request) const;

  Broker& broker_;
  Routing& routing_;
  absl::node_hash_map<std::string, OwnedMethod> methods_;
  absl::node_hash_map<std::string, rpc::Route> peer_routes_;
};

}  // namespace tidings::cluster
