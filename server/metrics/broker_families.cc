#include "server/metrics/broker_families.h"

#include <ctime>

#include "core/process_usage.h"
#include "server/broker/peers.h"

namespace tidings::metrics {
namespace {

using enum Type;

void WriteOne(const Family& family, std::uint64_t value, Exposition& out) {
  out.Begin(family);
  out.Add(value);
}

void WriteStore(const Store& store, const StoreUsage& usage, Exposition& out) {
  WriteOne({"tidings_storage_healthy", kGauge, "0 while commits fail."}, store.CheckHealth().ok(),
           out);
  WriteOne({"tidings_storage_full", kGauge, "1 while publishes are refused for lack of room."},
           !store.CheckRoom().ok(), out);
  WriteOne({"tidings_storage_used_bytes", kGauge, "What the store takes."}, usage.stored_bytes,
           out);
  out.Begin({"tidings_storage_limit_bytes", kGauge, "The cap on what the store takes, if any."});
  if (usage.cap_bytes > 0) out.Add(usage.cap_bytes);
  out.Begin({"tidings_commit_duration_seconds", kHistogram, "From a commit's start until synced."});
  out.Add(usage.commits);
  if (!usage.disk) return;
  WriteOne({"tidings_disk_size_bytes", kGauge, "Size of the data directory's file system."},
           usage.disk->size_bytes, out);
  WriteOne({"tidings_disk_available_bytes", kGauge, "What is free on it."},
           usage.disk->available_bytes, out);
  WriteOne({"tidings_disk_reserve_bytes", kGauge, "With less free, publishes are refused."},
           usage.disk->reserve_bytes, out);
}

void WriteBackups(const StoreUsage::BackupRecord& backups, Exposition& out) {
  out.Begin({"tidings_backup_last_success_timestamp_seconds", kGauge,
             "When the newest backup was made, or 0."});
  out.AddSeconds(backups.newest.value_or(WallTime()).time_since_epoch());
  out.Begin({"tidings_backup_interval_seconds", kGauge, "Between backups; 0 if only on request."});
  out.AddSeconds(backups.interval);
  WriteOne({"tidings_backup_failures_total", kCounter, "Backups that failed."}, backups.failures,
           out);
}

void WriteCluster(const Peers::Counts& counts, Exposition& out) {
  WriteOne({"tidings_cluster_brokers", kGauge, "Brokers in the cluster, as this one knows it."},
           counts.brokers, out);
  WriteOne({"tidings_cluster_lease_held", kGauge, "0 while this broker has no lease."},
           counts.holds_lease, out);
  WriteOne({"tidings_cluster_owned_topics", kGauge, "Topics that this broker owns."},
           counts.owned_topics, out);
  WriteOne({"tidings_cluster_unowned_topics", kGauge, "Topics whose broker is gone."},
           counts.unowned_topics, out);
  WriteOne({"tidings_cluster_forwarded_calls_total", kCounter, "Calls passed on to an owner."},
           counts.forwarded_calls, out);
}

void WriteCache(const Broker& broker, Exposition& out) {
  const BatchCache::Lookups lookups = broker.cache().lookups();
  out.Begin({"tidings_cache_lookups_total", kCounter, "Searches of the cache for a batch."});
  out.Add(lookups.hits, Label("result", "hit"));
  out.Add(lookups.all - lookups.hits, Label("result", "miss"));
}

void WriteMemory(const MemoryBudget& memory, Exposition& out) {
  const std::initializer_list<std::pair<std::string_view, const ByteBudget&>> shares = {
      {"publishes", memory.publishes},
      {"acks", memory.acks},
      {"admin", memory.admin},
      {"anonymous", memory.anonymous},
      {"walks", memory.walks},
      {"waiting_room", memory.waiting_room},
      {"forwarded_publishes", memory.forwarded_publishes},
      {"forwarded_others", memory.forwarded_others},
      {"peer_requests", memory.peer_requests},
      {"relayed_responses", memory.relayed_responses},
      {"deliveries", memory.deliveries},
      {"unproven_deliveries", memory.unproven_deliveries},
      {"pushes", memory.pushes},
      {"cache", memory.cache},
      {"reads", memory.reads},
      {"first_leases", memory.first_leases},
      {"further_leases", memory.further_leases},
      {"resources", memory.resources},
      {"connections", memory.connections},
      {"streams", memory.streams},
      {"calls", memory.calls}};
  WriteOne({"tidings_memory_budget_bytes", kGauge, "The setting memory."}, memory.total_bytes, out);
  out.Begin({"tidings_memory_used_bytes", kGauge, "What each share of the budget holds."});
  for (const auto& [name, share] : shares) out.Add(share.used(), Label("share", name));
  out.Begin({"tidings_memory_limit_bytes", kGauge, "What each share may hold now."});
  for (const auto& [name, share] : shares) out.Add(share.limit(), Label("share", name));
}

}  // namespace

void WriteBrokerFamilies(Broker& broker, Exposition& out) {
  out.Begin({"tidings_build_info", kGauge, "1, with the broker's version."});
  out.Add(1, Label("version", TIDINGS_VERSION));
  const StoreUsage usage = broker.store().usage();
  WriteStore(broker.store(), usage, out);
  if (usage.backups) WriteBackups(*usage.backups, out);
  if (broker.peers() != nullptr) WriteCluster(broker.peers()->counts(), out);
  WriteCache(broker, out);
  WriteMemory(broker.memory(), out);
  WriteOne({"process_resident_memory_bytes", kGauge, "Resident memory."}, ResidentBytes(), out);
  out.Begin({"process_cpu_seconds_total", kCounter, "User and system CPU time."});
  static_assert(CLOCKS_PER_SEC == Duration::period::den);
  out.AddSeconds(Duration(std::clock()));
}

}  // namespace tidings::metrics
