#include "storage/rocksdb/erased_records.h"

#include <utility>

#include "storage/rocksdb/keys.h"

namespace tidings {
namespace {

constexpr std::chrono::milliseconds kLongestFlushDelay{200};

}  // namespace

class ErasedRecords::FlushFilter final : public rocksdb::CompactionFilter {
 public:
  FlushFilter(ErasedRecords& erased, Clock::time_point deadline)
      : erased_(erased), deadline_(deadline) {}

  const char* Name() const override { return erased_.Name(); }

  bool Filter(int /*level*/, const rocksdb::Slice& key, const rocksdb::Slice& /*value*/,
              std::string* /*new_value*/, bool* /*is_changed*/) const override {
    if (key.size() != rocksdb_keys::kLogKeyBytes) return false;
    return erased_.AwaitErasure(rocksdb_keys::PartitionOfLog(key.ToStringView()),
                                rocksdb_keys::SequenceOfLog(key.ToStringView()), deadline_);
  }

 private:
  ErasedRecords& erased_;
  const Clock::time_point deadline_;
};

void ErasedRecords::NoteWriting(const NumberedCommit& numbered) {
  const auto& [partition, commit, number, id_ceiling] = numbered;
  const std::lock_guard lock(mutex_);
  for (const LogRecord& record : commit.log_appends)
    Forget(partition, {record.key, record.key + 1});
  for (const SequenceRange keys : commit.log_erasures)
    unsynced_.push_back({number, partition, keys});
  if (commit.erase_partition) Forget(partition, {Sequence{}, kEndOfTime});
}

void ErasedRecords::Forget(PartitionId partition, SequenceRange keys) {
  std::erase_if(unsynced_, [&](const Erasure& erasure) {
    return erasure.partition == partition && !erasure.keys.Intersect(keys).empty();
  });
  const auto run = durable_.find(partition);
  if (run != durable_.end() && !run->second.keys.Intersect(keys).empty()) durable_.erase(run);
}

void ErasedRecords::NoteSynced(std::uint64_t last_commit) {
  const std::lock_guard lock(mutex_);
  for (; !unsynced_.empty() && unsynced_.front().commit <= last_commit; unsynced_.pop_front()) {
    const auto& [commit, partition, keys] = unsynced_.front();
    if (keys.empty()) continue;
    Run& run = durable_[partition];
    run = {{run.keys.end == keys.begin ? run.keys.begin : keys.begin, keys.end}, Clock::now()};
    changed_.notify_all();
  }
}

bool ErasedRecords::AwaitErasure(PartitionId partition, Sequence key, Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  while (true) {
    const auto found = durable_.find(partition);
    if (found == durable_.end()) return false;
    const auto [keys, last_grown] = found->second;
    if (key < keys.end) return keys.Contains(key);
    const Clock::time_point until = std::min(deadline, last_grown + kLongestFlushDelay);
    if (buffers_awaiting_flush_ > 0 || Clock::now() >= until) return false;
    changed_.wait_until(lock, until);
  }
}

bool ErasedRecords::ShouldFilterTableFileCreation(rocksdb::TableFileCreationReason reason) const {
  return reason == rocksdb::TableFileCreationReason::kFlush;
}

// Writes stop once all buffers are full, so a flush waits only while its buffer is the one that is.
std::unique_ptr<rocksdb::CompactionFilter> ErasedRecords::CreateCompactionFilter(
    const rocksdb::CompactionFilter::Context& /*context*/) {
  const std::lock_guard lock(mutex_);
  const bool may_wait = std::exchange(buffers_awaiting_flush_, 0) == 1;
  return std::make_unique<FlushFilter>(
      *this, may_wait ? Clock::now() + kLongestFlushDelay : Clock::time_point());
}

void ErasedRecords::OnMemTableSealed(const rocksdb::MemTableInfo& buffer) {
  if (buffer.cf_name != rocksdb_keys::kLogFamily) return;
  const std::lock_guard lock(mutex_);
  ++buffers_awaiting_flush_;
  changed_.notify_all();
}

}  // namespace tidings
