#include "server/cluster/placement.h"

#include <algorithm>
#include <map>
#include <set>

namespace tidings::cluster {
namespace {

// The takers' topics.
class Loads {
 public:
  // Sorts the partitions, so that no plan depends on their order.
  explicit Loads(Situation& situation) {
    std::ranges::sort(situation.partitions, {}, &Placed::partition);
    for (const BrokerId taker : situation.takers) topics_.try_emplace(taker);
    for (const auto& [partition, owner, is_topic] : situation.partitions) {
      if (is_topic && topics_.contains(owner)) topics_[owner].push_back(partition);
    }
    for (const auto& [taker, topics] : topics_) by_count_.emplace(topics.size(), taker);
  }

  BrokerId lightest() const { return by_count_.begin()->second; }
  BrokerId heaviest() const { return by_count_.rbegin()->second; }
  std::size_t spread() const { return by_count_.rbegin()->first - by_count_.begin()->first; }

  void Give(BrokerId taker, PartitionId partition) {
    Recount(taker, topics_[taker].size() + 1);
    topics_[taker].push_back(partition);
  }

  PartitionId TakeNewest(BrokerId taker) {
    Recount(taker, topics_[taker].size() - 1);
    const PartitionId newest = topics_[taker].back();
    topics_[taker].pop_back();
    return newest;
  }

 private:
  void Recount(BrokerId taker, std::size_t count) {
    by_count_.erase({topics_[taker].size(), taker});
    by_count_.emplace(count, taker);
  }

  std::map<BrokerId, std::vector<PartitionId>> topics_;
  std::set<std::pair<std::size_t, BrokerId>> by_count_;
};

}  // namespace

std::vector<Move> PlanAdoptions(Situation situation) {
  std::vector<Move> moves;
  if (situation.takers.empty()) return moves;
  Loads loads(situation);
  for (const auto& [partition, owner, is_topic] : situation.partitions) {
    if (std::ranges::binary_search(situation.members, owner)) continue;
    moves.push_back({partition, owner, loads.lightest()});
    if (is_topic) loads.Give(moves.back().to, partition);
  }
  return moves;
}

std::vector<Move> PlanLevelling(Situation situation) {
  std::vector<Move> moves;
  if (situation.takers.empty()) return moves;
  for (Loads loads(situation); loads.spread() > 1;) {
    const BrokerId from = loads.heaviest();
    const BrokerId to = loads.lightest();
    moves.push_back({loads.TakeNewest(from), from, to});
    loads.Give(to, moves.back().partition);
  }
  return moves;
}

}  // namespace tidings::cluster
