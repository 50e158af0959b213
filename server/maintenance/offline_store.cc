#include "server/maintenance/offline_store.h"

#include "core/await.h"
#include "core/system_now.h"
#include "server/delivery/state_codec.h"
#include "server/topic/member_keys.h"
#include "server/topic/subscription_settings.h"
#include "storage/rocksdb/rocksdb_store.h"
#include "storage/topic_keys.h"

namespace tidings {
namespace {

// More than a broker gives out in half a year, and than the clock adds in two. It covers clocks
// that are wrong, and leaves room for thousands of restores.
constexpr std::uint64_t kIdMargin = std::uint64_t{1} << 46;

// No broker uses ids this fast, so two restores of one backup do not meet either.
constexpr std::uint64_t kIdsPerMicrosecond = 64;
constexpr Duration kLongestCountedAge = std::chrono::years(50);

constexpr std::size_t kBytesPerRead = 1 << 20;

}  // namespace

absl::StatusOr<std::unique_ptr<OfflineStore>> OfflineStore::Open(
    std::shared_ptr<const DataDirectory> directory) {
  TIDINGS_ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenRocksDbStore(std::move(directory)));
  return Open(std::move(store));
}

absl::StatusOr<std::unique_ptr<OfflineStore>> OfflineStore::Open(std::unique_ptr<Store> store) {
  std::unique_ptr<OfflineStore> offline(new OfflineStore());
  offline->store_ = std::move(store);
  TIDINGS_RETURN_IF_ERROR(offline->store_->FollowCatalog(*offline));
  return offline;
}

absl::StatusOr<std::vector<CatalogEntry>> OfflineStore::ReadCatalog() {
  const std::lock_guard lock(mutex_);
  std::vector<CatalogEntry> entries;
  entries.reserve(catalog_.size());
  for (const auto& [key, entry] : catalog_) entries.push_back(entry);
  return entries;
}

absl::Status OfflineStore::VisitState(PartitionId id,
                                      absl::FunctionRef<absl::Status(StateEntry)> visit) {
  TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<Partition> partition, OpenPartition(id));
  for (KeyRange keys{"", kEndOfState};;) {
    TIDINGS_ASSIGN_OR_RETURN(std::vector<StateEntry> entries,
                             Await<absl::StatusOr<std::vector<StateEntry>>>([&](auto done) {
                               partition->ReadState(keys, kBytesPerRead, std::move(done));
                             }));
    if (entries.empty()) return absl::OkStatus();
    keys.begin = entries.back().key + '\0';
    for (StateEntry& entry : entries) TIDINGS_RETURN_IF_ERROR(visit(std::move(entry)));
  }
}

absl::Status OfflineStore::VisitLog(PartitionId id,
                                    absl::FunctionRef<absl::Status(LogRecord)> visit) {
  TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<Partition> partition, OpenPartition(id));
  for (SequenceRange keys{Sequence{}, kEndOfTime};;) {
    TIDINGS_ASSIGN_OR_RETURN(std::vector<LogRecord> records,
                             Await<absl::StatusOr<std::vector<LogRecord>>>([&](auto done) {
                               partition->ReadLog(keys, kBytesPerRead, std::move(done));
                             }));
    if (records.empty()) return absl::OkStatus();
    keys.begin = records.back().key + 1;
    for (LogRecord& record : records) TIDINGS_RETURN_IF_ERROR(visit(std::move(record)));
  }
}

absl::Status OfflineStore::Write(PartitionId id, Commit commit) {
  TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<Partition> partition, OpenPartition(id));
  return Await<absl::Status>(
      [&](auto done) { partition->Write(std::move(commit), std::move(done)); });
}

absl::StatusOr<std::uint64_t> OfflineStore::ReserveIds(std::uint64_t count,
                                                       std::uint64_t at_least) {
  return Await<absl::StatusOr<std::uint64_t>>(
      [&](auto done) { store_->ReserveIds(count, at_least, std::move(done)); });
}

absl::StatusOr<std::uint64_t> OfflineStore::IdFarAbove(std::uint64_t highest_known) {
  return ReserveIds(1, highest_known + kIdMargin);
}

absl::Status OfflineStore::StartAfresh(WallTime copied, std::uint64_t highest_known_id) {
  const Duration age = std::clamp(SystemNow().wall - copied, Duration(0), kLongestCountedAge);
  // Blocks of ids start no lower than the time.
  const std::uint64_t then = std::max<std::int64_t>(highest_known_id, ToMicros(copied));
  TIDINGS_ASSIGN_OR_RETURN(const std::uint64_t fresh,
                           IdFarAbove(then + kIdsPerMicrosecond * age.count()));
  TIDINGS_ASSIGN_OR_RETURN(const std::vector<CatalogEntry> entries, ReadCatalog());
  ByteBudget catalog_memory(kNoByteLimit);
  Catalog catalog(catalog_memory);
  catalog.Reset(entries);
  for (const PartitionId partition : catalog.Partitions())
    TIDINGS_RETURN_IF_ERROR(VoidAckIds(partition, catalog, LeaseId{fresh}));
  return absl::OkStatus();
}

void OfflineStore::Reset(std::span<const CatalogEntry> entries) {
  const std::lock_guard lock(mutex_);
  catalog_.clear();
  for (const CatalogEntry& entry : entries) catalog_[entry.key] = entry;
}

void OfflineStore::Apply(std::span<const CatalogEntry> changes) {
  const std::lock_guard lock(mutex_);
  for (const CatalogEntry& change : changes) {
    catalog_.erase(change.key);
    if (change.value) catalog_[change.key] = change;
  }
}

absl::StatusOr<std::unique_ptr<Partition>> OfflineStore::OpenPartition(PartitionId id) {
  return Await<absl::StatusOr<std::unique_ptr<Partition>>>(
      [&](auto done) { store_->Open(id, std::move(done)); });
}

// An ack id names a place in the log, which a new message may now take.
absl::Status OfflineStore::VoidAckIds(PartitionId id, const Catalog& catalog, LeaseId fresh) {
  TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<Partition> partition, OpenPartition(id));
  TIDINGS_ASSIGN_OR_RETURN(const std::vector<StateEntry> state,
                           Await<absl::StatusOr<std::vector<StateEntry>>>([&](auto done) {
                             partition->ReadState(topic_keys::Loaded(), kNoByteLimit,
                                                  std::move(done));
                           }));
  auto chunks = ChunksByMember(state);
  const Now now = SystemNow();
  Commit commit;
  for (const RecordPtr& record : catalog.AllIn(id)) {
    if (!record->resource.has_subscription()) continue;
    Ledger ledger(SubscriptionSettings(record->resource.subscription()).policy, Sequence{});
    StateCodec codec(ledger);
    TIDINGS_RETURN_IF_ERROR(codec.Restore(chunks[record->resource.id()], now));
    ledger.VoidAckIds(fresh);
    codec.Save(MemberWriter{record->resource.id(), commit}, now);
  }
  return Write(id, std::move(commit));
}

}  // namespace tidings
