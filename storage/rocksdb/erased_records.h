#pragma once

#include <absl/container/flat_hash_map.h>
#include <rocksdb/compaction_filter.h>
#include <rocksdb/listener.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "storage/rocksdb/database.h"

namespace tidings {

// Keeps erased log records out of a flush, so that a message that is soon acked is written once.
//
// A flush sees only the erasures in its own write buffer, and the records at the end of that are
// erased in the next. This tells it of later erasures that are durable, and lets it wait a moment
// for those of a partition whose subscribers are keeping up. Thread-safe.
class ErasedRecords final : public rocksdb::CompactionFilterFactory, public rocksdb::EventListener {
 public:
  // Call it before the commit is written, and in the order of the writes.
  void NoteWriting(const NumberedCommit& numbered);
  void NoteSynced(std::uint64_t last_commit);

  const char* Name() const override { return "ErasedRecords"; }
  bool ShouldFilterTableFileCreation(rocksdb::TableFileCreationReason reason) const override;
  std::unique_ptr<rocksdb::CompactionFilter> CreateCompactionFilter(
      const rocksdb::CompactionFilter::Context& context) override;
  void OnMemTableSealed(const rocksdb::MemTableInfo& buffer) override;

 private:
  using Clock = std::chrono::steady_clock;
  class FlushFilter;

  struct Erasure {
    std::uint64_t commit;
    PartitionId partition;
    SequenceRange keys;
  };

  // Adjacent erasures. Only the newest of a partition is kept: to forget one costs only a write.
  struct Run {
    SequenceRange keys;
    Clock::time_point last_grown;
  };

  void Forget(PartitionId partition, SequenceRange keys);
  bool AwaitErasure(PartitionId partition, Sequence key, Clock::time_point deadline);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Erasure> unsynced_;
  absl::flat_hash_map<PartitionId, Run> durable_;
  int buffers_awaiting_flush_ = 0;
};

}  // namespace tidings
