#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <span>

#include "server/broker/broker.h"
#include "server/cluster/membership.h"

namespace tidings::cluster {

// Keeps loaded on this broker the partitions that it owns, while it holds its lease, and no others.
// Use it only on its strand.
class Residents {
 public:
  Residents(Broker& broker, const Membership& membership, std::shared_ptr<Strand> strand)
      : broker_(broker), membership_(membership), strand_(std::move(strand)) {}

  // Call it when their owners have changed.
  void NoteMoves(std::span<const PartitionId> partitions);

  // Call it often. It follows the lease, and tries again what has failed.
  void Tick();

  // Hosts a partition that does not exist yet, for as long as the result is held and then if this
  // broker owns it. Null if the broker takes no more.
  std::shared_ptr<void> Found(PartitionId partition);

  // Lets the calls and sinks on these partitions end, and unloads them. They stay away for as long
  // as the token that `done` gets is held.
  void Vacate(std::vector<PartitionId> partitions, Callback<std::shared_ptr<void>> done);

  // The same for all, and for good.
  void VacateAll(Task done);

 private:
  enum class State : std::uint8_t { kWaitingForIds, kHosted, kVacating, kUnloading };

  struct Resident {
    State state;
    std::unique_ptr<Timer> patience;             // While it is vacating.
    std::vector<std::shared_ptr<void>> waiters;  // Released once it is gone.
  };

  bool IsWanted(PartitionId partition) const;
  void Review(std::span<const PartitionId> partitions);
  void Review(PartitionId partition);
  void Evict(PartitionId partition, std::shared_ptr<void> waiter);
  void AdmitWaiting();
  void Admit(PartitionId partition);
  void GiveNotice(PartitionId partition);
  void Unload(PartitionId partition);

  Broker& broker_;
  const Membership& membership_;
  const std::shared_ptr<Strand> strand_;
  absl::flat_hash_map<PartitionId, Resident> residents_;
  absl::flat_hash_set<PartitionId> founding_;
  absl::flat_hash_set<PartitionId> kept_away_;
  std::vector<PartitionId> waiting_for_ids_;
  bool renewing_ids_ = false;
  bool has_lease_ = true;
  bool closed_ = false;
};

}  // namespace tidings::cluster
