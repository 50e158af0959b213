// Which broker should own which partition. Pure, so brokers that see the same come to the same
// plan.
#pragma once

#include <span>
#include <vector>

#include "storage/roster.h"

namespace tidings::cluster {

struct Placed {
  PartitionId partition;
  BrokerId owner;
  bool is_topic = true;  // Those of schemas, accounts and policies are no load.
};

struct Situation {
  std::vector<BrokerId> members;  // Sorted.
  std::vector<BrokerId> takers;   // The members that may be given more.
  std::vector<Placed> partitions;
};

// Gives each partition whose owner is no member to the taker with the fewest topics.
std::vector<Move> PlanAdoptions(Situation situation);

// The fewest moves that leave the takers' counts of topics within one of each other.
std::vector<Move> PlanLevelling(Situation situation);

}  // namespace tidings::cluster
