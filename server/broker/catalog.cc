#include "server/broker/catalog.h"

#include <mutex>

#include "core/check.h"
#include "server/broker/schema_revisions.h"
#include "server/resource/subscription_config.h"

namespace tidings {
namespace {

std::string CollectionOf(const std::string& name) { return name.substr(0, name.rfind('/') + 1); }

std::size_t ResourceMemoryOf(const stored::Resource& resource) {
  constexpr std::size_t kPartitionBytes = 6 << 10;
  constexpr std::size_t kMemberBytes = 4 << 10;
  return (OwnsPartition(resource) ? kPartitionBytes : kMemberBytes) + 2 * resource.SpaceUsedLong();
}

bool GivesAccess(const stored::Resource& resource) {
  return resource.has_account() || !resource.policy().bindings().empty();
}

// The API has no state for a destination that cannot be reached, so that is one not found.
template <typename Config>
void ShowExportState(absl::StatusCode health, Config& config) {
  config.set_state(health == absl::StatusCode::kOk                   ? Config::ACTIVE
                   : health == absl::StatusCode::kPermissionDenied   ? Config::PERMISSION_DENIED
                   : health == absl::StatusCode::kFailedPrecondition ? Config::SCHEMA_MISMATCH
                                                                     : Config::NOT_FOUND);
}

}  // namespace

Catalog::Catalog(const Catalog& original) : Catalog(original.budget_) {
  const std::shared_lock lock(original.mutex_);
  by_name_ = original.by_name_;
  by_partition_ = original.by_partition_;
  collection_sizes_ = original.collection_sizes_;
}

absl::Status Catalog::CheckRoom() const {
  if (budget_.room() > 0) return absl::OkStatus();
  return ResourceExhausted(
      "the broker has no memory for more resources; delete some, or raise its --memory");
}

void Catalog::Reset(std::span<const CatalogEntry> entries) {
  const std::lock_guard lock(mutex_);
  while (!by_name_.empty()) Remove(std::string(by_name_.begin()->first));
  for (const CatalogEntry& entry : entries) Put(entry);
  if (reset_watcher_) reset_watcher_();
  if (access_watcher_) access_watcher_();
}

void Catalog::WatchResets(std::function<void()> watcher) {
  const std::lock_guard lock(mutex_);
  reset_watcher_ = std::move(watcher);
}

void Catalog::Apply(std::span<const CatalogEntry> changes) {
  const std::lock_guard lock(mutex_);
  bool touches_access = false;
  for (const CatalogEntry& change : changes) {
    const RecordPtr before = Remove(change.key);
    touches_access |= before && GivesAccess(before->resource);
    Put(change, before);
  }
  if (touches_access && access_watcher_) access_watcher_();
}

void Catalog::WatchAccess(std::function<void()> watcher) {
  const std::lock_guard lock(mutex_);
  access_watcher_ = std::move(watcher);
}

void Catalog::WatchSubscriptions(Watcher watcher) {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, record] : by_name_) {
    if (record->resource.has_subscription()) watcher(name);
  }
  watchers_.push_back(std::move(watcher));
}

void Catalog::NoteMove(PartitionId partition) {
  const std::lock_guard lock(mutex_);
  const auto family = by_partition_.find(partition);
  if (family == by_partition_.end()) return;
  for (const auto& [name, member] : family->second.members) {
    export_faults_.erase(name);
    TellWatchers(name, *member);
  }
}

RecordPtr Catalog::Find(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

RecordPtr Catalog::FindOwner(PartitionId partition) const {
  const std::shared_lock lock(mutex_);
  return OwnerOf(static_cast<std::uint64_t>(partition));
}

absl::StatusOr<RecordPtr> Catalog::Get(ResourceKind kind, std::string_view name,
                                       std::string_view field) const {
  TIDINGS_RETURN_IF_ERROR(CheckName(kind, name, field));
  if (RecordPtr record = Find(name)) return record;
  return NoSuchResource(kind, name);
}

std::vector<RecordPtr> Catalog::ListCollection(std::string_view prefix,
                                               const PageRequest& page) const {
  const std::shared_lock lock(mutex_);
  std::vector<RecordPtr> records;
  for (auto at = by_name_.upper_bound(std::max<std::string_view>(prefix, page.after));
       at != by_name_.end() && at->first.starts_with(prefix) && records.size() <= page.size; ++at) {
    records.push_back(at->second);
  }
  return records;
}

std::vector<RecordPtr> Catalog::ListMembers(PartitionId partition, ResourceKind kind,
                                            const PageRequest& page) const {
  const std::shared_lock lock(mutex_);
  std::vector<RecordPtr> records;
  const auto family = by_partition_.find(partition);
  if (family == by_partition_.end()) return records;
  const Records& members = family->second.members;
  for (auto at = members.upper_bound(page.after);
       at != members.end() && records.size() <= page.size; ++at) {
    const stored::Resource& member = at->second->resource;
    if (member.has_snapshot() == (kind == ResourceKind::kSnapshot) &&
        !member.subscription().detached()) {
      records.push_back(at->second);
    }
  }
  return records;
}

bool Catalog::HasAnyIn(PartitionId partition) const {
  const std::shared_lock lock(mutex_);
  return by_partition_.contains(partition);
}

std::vector<RecordPtr> Catalog::AllIn(PartitionId partition) const {
  const std::shared_lock lock(mutex_);
  std::vector<RecordPtr> records;
  const auto family = by_partition_.find(partition);
  if (family == by_partition_.end()) return records;
  if (family->second.owner) records.push_back(family->second.owner);
  for (const auto& [name, member] : family->second.members) records.push_back(member);
  return records;
}

std::vector<PartitionId> Catalog::Partitions() const {
  const std::shared_lock lock(mutex_);
  std::vector<PartitionId> partitions;
  partitions.reserve(by_partition_.size());
  for (const auto& [partition, family] : by_partition_) partitions.push_back(partition);
  return partitions;
}

stored::Resource Catalog::Shown(stored::Resource resource) const {
  const std::shared_lock lock(mutex_);
  if (resource.has_schema_binding()) {
    const RecordPtr schema = OwnerOf(resource.schema_binding().schema());
    ShowSchemaSettings(resource.schema_binding(), schema ? &schema->resource.schema() : nullptr,
                       *resource.mutable_topic()->mutable_schema_settings());
  }
  if (IsExport(resource.subscription())) {
    pubsub::Subscription& subscription = *resource.mutable_subscription();
    auto health = absl::StatusCode::kOk;
    for (const ExportFaults* faults : {&export_faults_elsewhere_, &export_faults_}) {
      if (const auto found = faults->find(subscription.name()); found != faults->end())
        health = found->second;
    }
    subscription.has_bigquery_config()
        ? ShowExportState(health, *subscription.mutable_bigquery_config())
        : ShowExportState(health, *subscription.mutable_cloud_storage_config());
  }
  const RecordPtr topic = OwnerOf(resource.partition());
  if (!topic) {
    if (resource.has_subscription())
      resource.mutable_subscription()->set_topic(std::string(kDeletedTopic));
    if (resource.has_snapshot()) resource.mutable_snapshot()->set_topic(std::string(kDeletedTopic));
  } else if (resource.has_subscription() &&
             topic->resource.topic().has_message_retention_duration()) {
    *resource.mutable_subscription()->mutable_topic_message_retention_duration() =
        topic->resource.topic().message_retention_duration();
  }
  return resource;
}

void Catalog::SetExportHealth(const RecordPtr& subscription, absl::StatusCode health) {
  const std::lock_guard lock(mutex_);
  const auto found = by_name_.find(NameOf(subscription->resource));
  if (found == by_name_.end() || found->second != subscription) return;
  export_faults_.erase(found->first);
  if (health != absl::StatusCode::kOk) export_faults_.emplace(found->first, health);
}

Catalog::ExportFaults Catalog::export_faults() const {
  const std::shared_lock lock(mutex_);
  return export_faults_;
}

void Catalog::SetExportFaultsElsewhere(ExportFaults faults) {
  const std::lock_guard lock(mutex_);
  export_faults_elsewhere_ = std::move(faults);
}

bool Catalog::Claim(const std::string& name, std::size_t limit) {
  const std::lock_guard lock(mutex_);
  std::size_t& size = collection_sizes_[CollectionOf(name)];
  if (size >= limit) return false;
  if (claims_.insert(name).second) ++size;
  return true;
}

void Catalog::Unclaim(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (claims_.erase(name) > 0) Uncount(name);
}

RecordPtr Catalog::OwnerOf(std::uint64_t partition) const {
  const auto family = by_partition_.find(PartitionId{partition});
  return family == by_partition_.end() ? nullptr : family->second.owner;
}

void Catalog::Put(const CatalogEntry& entry, const RecordPtr& before) {
  if (!entry.value) return;
  auto record = std::make_shared<CatalogRecord>(CatalogRecord{.version = entry.version});
  TIDINGS_CHECK(record->resource.ParseFromString(*entry.value));  // The store has checksums.
  if (before && before->resource.id() == record->resource.id()) record->meters = before->meters;
  if (claims_.erase(entry.key) == 0) ++collection_sizes_[CollectionOf(entry.key)];
  Family& family = by_partition_[record->partition()];
  (OwnsPartition(record->resource) ? family.owner : family.members[entry.key]) = record;
  TellWatchers(entry.key, *record);
  memory_.Resize(memory_.bytes() + ResourceMemoryOf(record->resource));
  by_name_[entry.key] = std::move(record);
}

RecordPtr Catalog::Remove(const std::string& name) {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return nullptr;
  RecordPtr record = found->second;
  const stored::Resource& resource = record->resource;
  const auto family = by_partition_.find(found->second->partition());
  if (family->second.members.erase(name) == 0) family->second.owner = nullptr;
  if (!family->second.owner && family->second.members.empty()) by_partition_.erase(family);
  TellWatchers(name, *found->second);
  // A copy has reserved nothing for the records that it began with.
  memory_.ShrinkTo(memory_.bytes() - std::min(memory_.bytes(), ResourceMemoryOf(resource)));
  export_faults_.erase(name);
  by_name_.erase(found);
  Uncount(name);
  return record;
}

void Catalog::TellWatchers(const std::string& name, const CatalogRecord& record) const {
  if (!record.resource.has_subscription()) return;
  for (const Watcher& watcher : watchers_) watcher(name);
}

void Catalog::Uncount(const std::string& name) {
  const auto size = collection_sizes_.find(CollectionOf(name));
  if (--size->second == 0) collection_sizes_.erase(size);
}

}  // namespace tidings
