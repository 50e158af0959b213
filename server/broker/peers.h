#pragma once

#include <cstdint>

#include "server/broker/resource_edit.h"
#include "server/topic/publication.h"
#include "tidings/v1/cluster.pb.h"
#include "tidings/v1/tidings.pb.h"

namespace tidings {

// What a broker needs of the cluster that it is in. Work for a partition is done by its owner,
// which may be this broker, and waits a while if there is none. Thread-safe. Replies come on any
// thread.
class Peers {
 public:
  struct Counts {
    std::uint64_t brokers = 0;
    std::uint64_t owned_topics = 0;
    std::uint64_t unowned_topics = 0;
    std::uint64_t forwarded_calls = 0;
    bool holds_lease = false;
  };

  virtual ~Peers() = default;

  // As ResourceEditor::Commit(). An OK comes only once every broker that serves has the change.
  virtual void Edit(ResourceEdit edit, Reply<absl::StatusOr<stored::Resource>> reply) = 0;

  // As Broker::AppendHere().
  virtual void Append(PartitionId topic, Publication publication, PublishReply reply) = 0;

  virtual void GetStatistics(const stored::Resource& subscription,
                             Reply<absl::StatusOr<v1::Statistics>> reply) = 0;

  virtual void GetStatus(bool with_topics, Reply<absl::StatusOr<v1::ClusterStatus>> reply) = 0;
  virtual Counts counts() const = 0;

  // Whether the partition is this broker's at this moment, under a lease that holds.
  virtual bool Owns(PartitionId partition) const = 0;
};

}  // namespace tidings
