#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <functional>
#include <memory>
#include <shared_mutex>
#include <string>
#include <vector>

#include "core/byte_budget.h"
#include "server/broker/request_meter.h"
#include "server/delivery/ack_id.h"
#include "server/resource/names.h"
#include "server/resource/paging.h"
#include "server/topic/stored_resource.h"
#include "storage/store.h"

namespace tidings {

struct CatalogRecord {
  PartitionId partition() const { return PartitionId{resource.partition()}; }
  SubscriptionId subscription_id() const { return SubscriptionId{resource.id()}; }

  stored::Resource resource;
  CatalogVersion version;
  std::shared_ptr<ResourceMeters> meters = std::make_shared<ResourceMeters>();
};

using RecordPtr = std::shared_ptr<const CatalogRecord>;

// A copy of the store's catalog, so it shows only what is durable. Thread-safe.
class Catalog final : public CatalogFollower {
 public:
  // Each resource counts against `budget`, with what it takes elsewhere in the broker when idle.
  explicit Catalog(ByteBudget& budget) : budget_(budget), memory_(budget) {}

  // A copy that shares the records, follows no store and has no watchers.
  Catalog(const Catalog& original);

  // An error if there is no memory for more resources.
  absl::Status CheckRoom() const;

  void Reset(std::span<const CatalogEntry> entries) override;
  void Apply(std::span<const CatalogEntry> changes) override;

  // Tells `watcher` the name of each subscription, now and whenever one is created, changed or
  // deleted. It is called under the catalog's lock, so it must only post its work.
  using Watcher = std::function<void(const std::string& name)>;
  void WatchSubscriptions(Watcher watcher);

  // Tells those watchers of a partition's subscriptions, which has come to this broker or is
  // leaving.
  void NoteMove(PartitionId partition);

  // Calls `watcher` when the store has lost track of changes and starts over, as after a fault.
  void WatchResets(std::function<void()> watcher);

  // Calls `watcher` after each change that may have taken a right or a credential away, before that
  // change is answered. It is called under the catalog's lock, so it must only post its work.
  void WatchAccess(std::function<void()> watcher);

  // Null if there is none.
  RecordPtr Find(std::string_view name) const;

  // The resource whose own partition this is, or null.
  RecordPtr FindOwner(PartitionId partition) const;

  // Checks the name, found in the request's `field`, and that it exists.
  absl::StatusOr<RecordPtr> Get(ResourceKind kind, std::string_view name,
                                std::string_view field) const;

  // These give one record more than the page holds, if there is one.
  std::vector<RecordPtr> ListCollection(std::string_view prefix, const PageRequest& page) const;
  std::vector<RecordPtr> ListMembers(PartitionId partition, ResourceKind kind,
                                     const PageRequest& page) const;

  bool HasAnyIn(PartitionId partition) const;
  std::vector<RecordPtr> AllIn(PartitionId partition) const;
  std::vector<PartitionId> Partitions() const;

  // The resource as clients see it, with what it shows of its topic's or schema's present state.
  stored::Resource Shown(stored::Resource resource) const;

  // Sets what Shown() gives as an export's `state`, for as long as this record is the current one.
  void SetExportHealth(const RecordPtr& subscription, absl::StatusCode health);

  // The exports that fail, by name: those that run here, and those that other brokers run.
  using ExportFaults = absl::flat_hash_map<std::string, absl::StatusCode>;
  ExportFaults export_faults() const;
  void SetExportFaultsElsewhere(ExportFaults faults);

  // Counts a name that is about to be created, unless its collection has `limit` already. The claim
  // ends when the record arrives, or with Unclaim().
  bool Claim(const std::string& name, std::size_t limit);
  void Unclaim(const std::string& name);

 private:
  using Records = absl::btree_map<std::string, RecordPtr, std::less<>>;

  struct Family {
    RecordPtr owner;  // Null once it is deleted.
    Records members;
  };

  RecordPtr OwnerOf(std::uint64_t partition) const;
  void Put(const CatalogEntry& entry, const RecordPtr& before = nullptr);
  // Returns the record, or null if there was none.
  RecordPtr Remove(const std::string& name);
  void Uncount(const std::string& name);
  void TellWatchers(const std::string& name, const CatalogRecord& record) const;

  ByteBudget& budget_;
  mutable std::shared_mutex mutex_;
  Reservation memory_;
  Records by_name_;
  absl::btree_map<PartitionId, Family> by_partition_;
  absl::flat_hash_map<std::string, std::size_t> collection_sizes_;  // With the claims.
  absl::flat_hash_set<std::string> claims_;
  ExportFaults export_faults_;
  ExportFaults export_faults_elsewhere_;
  std::vector<Watcher> watchers_;
  std::function<void()> reset_watcher_;
  std::function<void()> access_watcher_;
};

}  // namespace tidings
