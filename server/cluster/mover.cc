#include "server/cluster/mover.h"

#include <spdlog/spdlog.h>

namespace tidings::cluster {

void Mover::Advance() {
  if (!membership_.holds_lease() || adopting_) return;
  if (membership_.view().has_unowned()) return Adopt();
  if (levels_ && !is_level_ && !levelling_) Level();
}

void Mover::Adopt() {
  std::vector<Move> moves = PlanAdoptions(membership_.view().situation());
  if (moves.empty()) return;
  adopting_ = true;
  membership_.Reassign(std::move(moves), OnStrand(strand_, [this](const absl::Status& status) {
                         adopting_ = false;
                         if (status.ok()) announce_();
                       }));
}

void Mover::Level() {
  std::vector<Move> moves = PlanLevelling(membership_.view().situation());
  is_level_ = moves.empty();
  std::erase_if(moves, [this](const Move& move) { return move.from != membership_.id(); });
  if (moves.empty()) return;
  spdlog::info("Handing {} of its topics over to other brokers", moves.size());
  levelling_ = true;
  std::vector<PartitionId> partitions;
  partitions.reserve(moves.size());
  for (const Move& move : moves) partitions.push_back(move.partition);
  residents_.Vacate(std::move(partitions), [this, moves](std::shared_ptr<void> away) {
    membership_.Reassign(
        moves, OnStrand(strand_, [this, away = std::move(away)](const absl::Status& status) {
          levelling_ = false;
          if (status.ok()) announce_();
        }));
  });
}

}  // namespace tidings::cluster
