#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <mutex>
#include <vector>

#include "server/broker/catalog.h"
#include "server/broker/tenancy.h"
#include "server/topic/topic_context.h"

namespace tidings {

class Topic;
class TopicHost;

// The one way to a topic: finds the strand that owns a partition, and has the topic in memory
// there.
//
// A topic loads on first use, again after a failed commit, and unloads when nothing is left of it.
// In a cluster it has only the partitions that are admitted. Thread-safe.
class TopicHosts {
 public:
  TopicHosts(TopicServices& services, const Catalog& catalog)
      : services_(services),
        catalog_(catalog),
        sole_tenancy_(services.store.roster() == nullptr ? std::make_shared<Tenancy>() : nullptr) {}

  // Tasks for one partition run in the order given. If its topic cannot be loaded they are dropped.
  void Run(PartitionId partition, Callback<Topic&> task);

  // For the topics that are loaded or loading.
  void RunOnAll(void (*task)(Topic&));

  // Loads every topic, one at a time, so that retention and collection go on without clients.
  void LoadAll();

  // Loads afresh the topics that are in memory, whose right to commit has lapsed. Only posts work.
  void ReloadAll();

  // Whether Run() would take the partition's tasks.
  bool Has(PartitionId partition) const;

  // Null unless the partition is here to stay.
  TenancyPtr TenancyOf(PartitionId partition) const;

  // These are a partition's way through a broker of a cluster. Tasks still run after the notice.
  // Dismissal waits for the commits under way.
  void Admit(PartitionId partition);
  void GiveNotice(PartitionId partition, Task vacated);
  void Dismiss(PartitionId partition, Task done);

  // Unloads every topic, and drops all later tasks. After `done`, no partition is open.
  void Stop(Task done);

 private:
  friend class TopicHost;

  bool IsHere(PartitionId partition) const;
  void LoadFrom(std::vector<PartitionId> remaining);
  void Retire(PartitionId partition);

  TopicServices& services_;
  const Catalog& catalog_;
  const TenancyPtr sole_tenancy_;  // Of all partitions, on a broker that is in no cluster.
  mutable std::mutex mutex_;
  absl::btree_map<PartitionId, std::shared_ptr<TopicHost>> hosts_;
  absl::flat_hash_map<PartitionId, TenancyPtr> tenancies_;
  bool stopped_ = false;
};

}  // namespace tidings
