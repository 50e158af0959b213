#include "server/cluster/residents.h"

#include <spdlog/spdlog.h>

#include "core/when_released.h"

namespace tidings::cluster {
namespace {

// New calls wait meanwhile. A push or a file that takes longer is sent again by the next owner.
constexpr std::chrono::seconds kVacatingPatience{2};

}  // namespace

// One that is here and has come here may have been elsewhere in between, so it loads afresh.
void Residents::NoteMoves(std::span<const PartitionId> partitions) {
  for (const PartitionId partition : partitions) {
    if (!founding_.contains(partition)) Evict(partition, nullptr);
  }
  Review(partitions);
}

void Residents::Review(std::span<const PartitionId> partitions) {
  for (const PartitionId partition : partitions) Review(partition);
  AdmitWaiting();
}

void Residents::Tick() {
  if (const bool holds = membership_.holds_lease(); holds != std::exchange(has_lease_, holds)) {
    holds ? spdlog::info("The broker has its lease again")
          : spdlog::error("The broker has lost its lease, and serves nothing until it is renewed");
    for (const Placed& placed : membership_.view().situation().partitions) Review(placed.partition);
  }
  AdmitWaiting();
}

std::shared_ptr<void> Residents::Found(PartitionId partition) {
  if (!has_lease_ && !closed_) Tick();  // It may be back since the last.
  if (closed_ || !has_lease_ || residents_.contains(partition)) return nullptr;
  founding_.insert(partition);
  residents_[partition].state = State::kHosted;
  broker_.hosts().Admit(partition);
  return WhenReleased(OnStrand(strand_, [this, partition] {
    founding_.erase(partition);
    Review({{partition}});
  }));
}

void Residents::Vacate(std::vector<PartitionId> partitions, Callback<std::shared_ptr<void>> done) {
  auto let_back = WhenReleased(OnStrand(strand_, [this, partitions] {
    for (const PartitionId partition : partitions) kept_away_.erase(partition);
    Review(partitions);
  }));
  const auto waiter =
      WhenReleased(OnStrand(strand_, [let_back = std::move(let_back),
                                      done = std::move(done)]() mutable { done(let_back); }));
  kept_away_.insert(partitions.begin(), partitions.end());
  for (const PartitionId partition : partitions) Evict(partition, waiter);
}

void Residents::VacateAll(Task done) {
  closed_ = true;
  const auto waiter = WhenReleased(OnStrand(strand_, std::move(done)));
  std::vector<PartitionId> all;
  all.reserve(residents_.size());
  for (const auto& [partition, resident] : residents_) all.push_back(partition);
  for (const PartitionId partition : all) Evict(partition, waiter);
}

bool Residents::IsWanted(PartitionId partition) const {
  if (closed_ || !has_lease_ || kept_away_.contains(partition)) return false;
  return founding_.contains(partition) || membership_.view().OwnerOf(partition) == membership_.id();
}

void Residents::Review(PartitionId partition) {
  if (!IsWanted(partition)) return Evict(partition, nullptr);
  if (residents_.try_emplace(partition, Resident{State::kWaitingForIds}).second)
    waiting_for_ids_.push_back(partition);
}

void Residents::Evict(PartitionId partition, std::shared_ptr<void> waiter) {
  const auto found = residents_.find(partition);
  if (found == residents_.end()) return;
  if (found->second.state == State::kWaitingForIds) return residents_.erase(found);
  if (waiter) found->second.waiters.push_back(std::move(waiter));
  if (found->second.state == State::kHosted) GiveNotice(partition);
}

// A topic's message and lease ids must rise, and its last owner's block may be above this one's.
void Residents::AdmitWaiting() {
  if (closed_ || waiting_for_ids_.empty() || std::exchange(renewing_ids_, true)) return;
  broker_.ids().Renew(OnStrand(strand_, [this, partitions = std::exchange(waiting_for_ids_, {})](
                                            const absl::Status& renewed) {
    renewing_ids_ = false;
    for (const PartitionId partition : partitions) {
      const auto found = residents_.find(partition);
      if (found == residents_.end() || found->second.state != State::kWaitingForIds) continue;
      renewed.ok() ? Admit(partition) : waiting_for_ids_.push_back(partition);
    }
    if (renewed.ok()) AdmitWaiting();
  }));
}

void Residents::Admit(PartitionId partition) {
  residents_[partition].state = State::kHosted;
  broker_.hosts().Admit(partition);
  broker_.hosts().Run(partition, [](Topic&) {});  // Retention goes on without clients.
  broker_.catalog().NoteMove(partition);
}

void Residents::GiveNotice(PartitionId partition) {
  Resident& resident = residents_[partition];
  resident.state = State::kVacating;
  resident.patience = strand_->MakeTimer([this, partition] { Unload(partition); });
  resident.patience->FireBy(broker_.runtime().now().instant + kVacatingPatience);
  broker_.hosts().GiveNotice(partition,
                             OnStrand(strand_, [this, partition] { Unload(partition); }));
  broker_.catalog().NoteMove(partition);
}

void Residents::Unload(PartitionId partition) {
  const auto found = residents_.find(partition);
  if (found == residents_.end() || found->second.state != State::kVacating) return;
  found->second.state = State::kUnloading;
  found->second.patience.reset();
  broker_.hosts().Dismiss(partition, OnStrand(strand_, [this, partition] {
                            residents_.erase(partition);
                            Review({{partition}});
                          }));
}

}  // namespace tidings::cluster
