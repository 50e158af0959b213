#pragma once

#include "server/broker/peers.h"
#include "server/cluster/announcer.h"
#include "server/cluster/peer_service.h"

namespace tidings::cluster {

// The broker's way to tidings.peer.Peer, on whichever broker should serve the call.
class PeerClient final : public Peers {
 public:
  PeerClient(const Catalog& catalog, Routing& routing, const PeerService::Methods& methods,
             Announcer& announcer)
      : catalog_(catalog),
        routing_(routing),
        membership_(routing.membership),
        methods_(methods),
        announcer_(announcer) {}

  void Edit(ResourceEdit edit, ResourceEditor::Answer answer) override;
  void Append(PartitionId topic, Publication publication, PublishReply reply) override;
  void GetStatistics(const stored::Resource& subscription,
                     Reply<absl::StatusOr<v1::Statistics>> reply) override;
  void GetStatus(bool with_topics, Reply<absl::StatusOr<v1::ClusterStatus>> reply) override;
  Counts counts() const override;
  bool Owns(PartitionId partition) const override { return membership_.Owns(partition); }

 private:
  // Calls `broker`, or without one the owner.
  template <typename Response>
  void Call(const OwnedMethod& method, const Peer* broker, const google::protobuf::Message& request,
            Reply<absl::StatusOr<Response>> reply);

  void Conclude(const ResourceEdit& edit, absl::StatusOr<stored::Resource> result,
                ResourceEditor::Answer answer);

  const Catalog& catalog_;
  Routing& routing_;
  Membership& membership_;
  const PeerService::Methods& methods_;
  Announcer& announcer_;
  const std::shared_ptr<Strand> strand_ = routing_.runtime.MakeStrand();
};

}  // namespace tidings::cluster
