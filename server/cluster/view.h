#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <shared_mutex>

#include "server/broker/catalog.h"
#include "server/cluster/placement.h"
#include "server/rpc/channel.h"
#include "tidings/peer.pb.h"

namespace tidings::cluster {

// A member, as of its latest card.
struct Peer {
  BrokerId id;
  peer::Card card;
  std::shared_ptr<rpc::Channel> channel;
  std::string encoded_card;
};

using PeerPtr = std::shared_ptr<const Peer>;

// This broker's copy of the roster. Thread-safe.
class View {
 public:
  using Connect = std::function<std::shared_ptr<rpc::Channel>(const peer::Card&)>;

  struct News {
    std::vector<PartitionId> moved;
    std::vector<PeerPtr> gone;
    bool cards_changed = false;
    bool takers_changed = false;
  };

  View(const Catalog& catalog, Connect connect) : catalog_(catalog), connect_(std::move(connect)) {}

  News Apply(const RosterChange& change);

  std::vector<PeerPtr> members() const;
  PeerPtr Find(BrokerId id) const;  // Null if it is no member.
  bool Knows(std::string_view fingerprint) const;

  BrokerId OwnerOf(PartitionId partition) const;
  std::size_t TopicsOf(BrokerId id) const;
  std::size_t CountUnownedTopics() const;
  bool has_unowned() const;
  Situation situation() const;

  // The taker with the fewest topics, or null. It has one more for as long as the result is held.
  PeerPtr ChooseForNewTopic();

 private:
  struct Count {
    std::size_t partitions = 0;
    std::size_t topics = 0;
  };

  void ApplyMembers(const std::vector<Member>& members, News& news);
  void ApplyOwner(const Placed& placed);
  std::vector<BrokerId> Takers() const;
  Count Unowned() const;

  const Catalog& catalog_;
  const Connect connect_;
  mutable std::shared_mutex mutex_;
  absl::btree_map<BrokerId, PeerPtr> members_;
  absl::flat_hash_map<PartitionId, Placed> partitions_;
  absl::flat_hash_map<BrokerId, Count> counts_;  // With the owners that are no members.
  absl::flat_hash_map<BrokerId, std::size_t> promised_;
};

}  // namespace tidings::cluster
