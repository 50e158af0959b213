#include "server/cluster/view.h"

#include <algorithm>
#include <mutex>

namespace tidings::cluster {

View::News View::Apply(const RosterChange& change) {
  std::vector<Placed> placed;
  placed.reserve(change.owners.size());
  for (const auto& [partition, owner] : change.owners) {
    const RecordPtr record = catalog_.FindOwner(partition);
    if (partition != kSharedPartition)
      placed.push_back({partition, owner, !record || record->resource.has_topic()});
  }
  News news;
  const std::lock_guard lock(mutex_);
  const std::vector<BrokerId> takers = Takers();
  ApplyMembers(change.members, news);
  news.takers_changed = takers != Takers();
  for (const Placed& one : placed) {
    ApplyOwner(one);
    news.moved.push_back(one.partition);
  }
  return news;
}

void View::ApplyMembers(const std::vector<Member>& members, News& news) {
  auto earlier = std::exchange(members_, {});
  for (const auto& [id, card] : members) {
    const auto known = earlier.extract(id);
    if (known && known.mapped()->encoded_card == card) {
      members_[id] = known.mapped();
      continue;
    }
    auto peer = std::make_shared<Peer>(Peer{.id = id, .encoded_card = card});
    if (!peer->card.ParseFromString(card)) peer->card.Clear();  // Then it is never a taker.
    peer->channel = known ? known.mapped()->channel : connect_(peer->card);
    members_[id] = std::move(peer);
    news.cards_changed = true;
  }
  for (const auto& [id, peer] : earlier) news.gone.push_back(peer);
  news.cards_changed |= !news.gone.empty();
}

void View::ApplyOwner(const Placed& placed) {
  if (const auto known = partitions_.extract(placed.partition)) {
    Count& count = counts_[known.mapped().owner];
    count.topics -= known.mapped().is_topic ? 1 : 0;
    if (--count.partitions == 0) counts_.erase(known.mapped().owner);
  }
  if (placed.owner == BrokerId::kNone) return;
  partitions_.emplace(placed.partition, placed);
  Count& count = counts_[placed.owner];
  ++count.partitions;
  count.topics += placed.is_topic ? 1 : 0;
}

std::vector<PeerPtr> View::members() const {
  const std::shared_lock lock(mutex_);
  std::vector<PeerPtr> all;
  all.reserve(members_.size());
  for (const auto& [id, peer] : members_) all.push_back(peer);
  return all;
}

PeerPtr View::Find(BrokerId id) const {
  const std::shared_lock lock(mutex_);
  const auto found = members_.find(id);
  return found == members_.end() ? nullptr : found->second;
}

bool View::Knows(std::string_view fingerprint) const {
  return std::ranges::any_of(
      members(), [&](const PeerPtr& peer) { return peer->card.fingerprint() == fingerprint; });
}

BrokerId View::OwnerOf(PartitionId partition) const {
  const std::shared_lock lock(mutex_);
  const auto found = partitions_.find(partition);
  return found == partitions_.end() ? BrokerId::kNone : found->second.owner;
}

std::size_t View::TopicsOf(BrokerId id) const {
  const std::shared_lock lock(mutex_);
  const auto found = counts_.find(id);
  return found == counts_.end() ? 0 : found->second.topics;
}

std::size_t View::CountUnownedTopics() const { return Unowned().topics; }
bool View::has_unowned() const { return Unowned().partitions > 0; }

View::Count View::Unowned() const {
  const std::shared_lock lock(mutex_);
  Count unowned;
  for (const auto& [owner, count] : counts_) {
    if (members_.contains(owner)) continue;
    unowned.partitions += count.partitions;
    unowned.topics += count.topics;
  }
  return unowned;
}

Situation View::situation() const {
  const std::shared_lock lock(mutex_);
  Situation situation{.takers = Takers()};
  for (const auto& [id, peer] : members_) situation.members.push_back(id);
  for (const auto& [partition, placed] : partitions_) situation.partitions.push_back(placed);
  return situation;
}

PeerPtr View::ChooseForNewTopic() {
  const std::lock_guard lock(mutex_);
  const std::vector<BrokerId> takers = Takers();
  if (takers.empty()) return nullptr;
  const BrokerId id = std::ranges::min(takers, {}, [this](BrokerId taker) {
    return (counts_.contains(taker) ? counts_[taker].topics : 0) +
           (promised_.contains(taker) ? promised_[taker] : 0);
  });
  ++promised_[id];
  const PeerPtr& peer = members_[id];
  return {peer.get(), [this, peer](const Peer*) {
            const std::lock_guard again(mutex_);
            if (--promised_[peer->id] == 0) promised_.erase(peer->id);
          }};
}

// One that is starting may yet fail to, so it is given partitions only while none serves. If
// all are leaving, those that still drain calls need the topics.
std::vector<BrokerId> View::Takers() const {
  std::vector<BrokerId> takers;
  for (const auto state :
       {v1::ClusterBroker::SERVING, v1::ClusterBroker::STARTING, v1::ClusterBroker::LEAVING}) {
    for (const auto& [id, peer] : members_) {
      if (peer->card.broker().state() == state) takers.push_back(id);
    }
    if (!takers.empty()) break;
  }
  return takers;
}

}  // namespace tidings::cluster
