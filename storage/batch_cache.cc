#include "storage/batch_cache.h"

namespace tidings {
namespace {

constexpr std::array kOrigins = {BatchCache::Origin::kRead, BatchCache::Origin::kPublished};

std::size_t MemoryOf(const Batch& batch) {
  constexpr std::size_t kEntryBytes = 192;
  return kEntryBytes + batch.index->MemoryBytes() + batch.payload.size();
}

}  // namespace

void BatchCache::Add(PartitionId partition, Batch batch, Origin origin) {
  const Key key(partition, batch.index->range().end - 1);
  const std::lock_guard lock(mutex_);
  if (const auto known = entries_.find(key); known != entries_.end()) {
    if (known->second->batch.payload.size() >= batch.payload.size()) return;
    Drop(known);
  }
  Share& share = ShareOf(origin);
  share.used += MemoryOf(batch);
  entries_[key] =
      share.oldest_first.insert(share.oldest_first.end(), {key, std::move(batch), origin, {}});
  for (const Origin each : kOrigins) Trim(each);
  Account();
}

void BatchCache::GiveWay(Instant now) {
  const std::lock_guard lock(mutex_);
  for (const Origin each : kOrigins) {
    Trim(each);
    DropIdleExcess(each, now);
  }
  Account();
}

std::size_t BatchCache::LimitOf(Origin origin) const {
  const std::size_t whole = std::min(budget_.limit(), most_bytes_);
  return origin == Origin::kRead ? whole / 3 : whole - whole / 3;
}

void BatchCache::Trim(Origin origin) {
  const std::size_t limit = LimitOf(origin);
  Share& share = ShareOf(origin);
  while (share.used > limit && share.oldest_first.size() > 1)
    Drop(entries_.find(share.oldest_first.front().key));
}

void BatchCache::DropIdleExcess(Origin origin, Instant now) {
  Share& share = ShareOf(origin);
  if (share.used <= LimitOf(origin)) return;
  Entry& entry = share.oldest_first.front();
  if (!entry.unused_since) entry.unused_since = now;
  if (now - *entry.unused_since >= kIdleTime) Drop(entries_.find(entry.key));
}

std::optional<Batch> BatchCache::Find(PartitionId partition, Sequence sequence,
                                      Detail detail) const {
  const std::lock_guard lock(mutex_);
  ++lookups_.all;
  const auto found = entries_.lower_bound(Key(partition, sequence));
  if (found == entries_.end() || found->first.first != partition) return std::nullopt;
  const Batch& batch = found->second->batch;
  if (batch.index->first > sequence) return std::nullopt;
  if (detail == Detail::kPayload && batch.payload.size() == 0) return std::nullopt;
  ++lookups_.hits;
  found->second->unused_since.reset();
  return batch;
}

BatchCache::Lookups BatchCache::lookups() const {
  const std::lock_guard lock(mutex_);
  return lookups_;
}

void BatchCache::Erase(PartitionId partition, SequenceRange lasts) {
  const std::lock_guard lock(mutex_);
  auto entry = entries_.lower_bound(Key(partition, lasts.begin));
  while (entry != entries_.end() && entry->first < Key(partition, lasts.end)) entry = Drop(entry);
  Account();
}

BatchCache::Map::iterator BatchCache::Drop(Map::iterator entry) {
  Share& share = ShareOf(entry->second->origin);
  share.used -= MemoryOf(entry->second->batch);
  share.oldest_first.erase(entry->second);
  return entries_.erase(entry);
}

}  // namespace tidings
