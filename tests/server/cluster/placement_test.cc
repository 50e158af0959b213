#include "server/cluster/placement.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <map>
#include <random>

namespace tidings::cluster {
namespace {

using Counts = std::map<BrokerId, int>;

constexpr BrokerId kA{1};
constexpr BrokerId kB{2};
constexpr BrokerId kC{3};
constexpr BrokerId kDead{9};

Situation With(const Counts& topics, const std::vector<BrokerId>& members) {
  Situation situation{members, members};
  for (const auto& [owner, count] : topics) {
    for (int i = 0; i < count; ++i)
      situation.partitions.push_back({PartitionId{situation.partitions.size() + 1}, owner});
  }
  return situation;
}

Counts After(Situation situation, const std::vector<Move>& moves) {
  for (const Move& move : moves) {
    Placed& placed = *std::ranges::find(situation.partitions, move.partition, &Placed::partition);
    REQUIRE(placed.owner == move.from);
    placed.owner = move.to;
  }
  Counts counts;
  for (const Placed& placed : situation.partitions) counts[placed.owner] += placed.is_topic ? 1 : 0;
  return counts;
}

TEST_CASE("A dead broker's topics go to those with the fewest") {
  const Situation situation = With({{kA, 4}, {kB, 1}, {kDead, 5}}, {kA, kB});
  CHECK(After(situation, PlanAdoptions(situation)) == Counts{{kA, 5}, {kB, 5}});
}

TEST_CASE("A broker that is leaving keeps what it has, and gets no more") {
  Situation situation = With({{kA, 6}, {kB, 1}, {kDead, 2}}, {kA, kB, kC});
  situation.takers = {kA, kC};
  CHECK(After(situation, PlanAdoptions(situation)) == Counts{{kA, 6}, {kB, 1}, {kC, 2}});
  CHECK(After(situation, PlanLevelling(situation)) ==
        Counts{{kA, 3}, {kB, 1}, {kC, 3}, {kDead, 2}});

  situation.takers = {};
  CHECK(PlanAdoptions(situation).empty());
  CHECK(PlanLevelling(situation).empty());
}

TEST_CASE("Schemas and accounts are adopted, but are no load") {
  Situation situation = With({{kA, 5}, {kDead, 1}}, {kA, kB});
  for (Placed& placed : situation.partitions) placed.is_topic = false;
  CHECK(PlanAdoptions(situation).size() == 1);
  CHECK(PlanLevelling(situation).empty());
}

TEST_CASE("A broker that joins gets its share, and nothing else moves") {
  const Situation situation = With({{kA, 5}, {kB, 5}}, {kA, kB, kC});
  const std::vector<Move> moves = PlanLevelling(situation);
  CHECK(moves.size() == 3);
  CHECK(After(situation, moves) == Counts{{kA, 4}, {kB, 3}, {kC, 3}});
}

TEST_CASE("Brokers that list the partitions in any order come to one level plan") {
  std::mt19937 random(GENERATE(range(0U, 50U)));
  Counts topics;
  for (const BrokerId broker : {kA, kB, kC}) topics[broker] = static_cast<int>(random() % 30);
  Situation situation = With(topics, {kA, kB, kC});
  const std::vector<Move> moves = PlanLevelling(situation);

  Counts counts = After(situation, moves);
  const auto [least, most] = std::minmax({counts[kA], counts[kB], counts[kC]});
  CHECK(most - least <= 1);

  std::ranges::shuffle(situation.partitions, random);
  CHECK(std::ranges::equal(PlanLevelling(situation), moves, [](const Move& a, const Move& b) {
    return a.partition == b.partition && a.to == b.to;
  }));
}

}  // namespace
}  // namespace tidings::cluster
