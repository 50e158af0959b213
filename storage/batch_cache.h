#pragma once

#include <absl/container/btree_map.h>

#include <array>
#include <list>
#include <mutex>
#include <optional>
#include <utility>

#include "core/batch.h"
#include "core/byte_budget.h"
#include "core/time.h"
#include "storage/store.h"

namespace tidings {

// Durable batches of all topics, within a byte budget. Fresh batches and those read back from the
// store have shares of their own, so that a lagging reader never evicts the live tail. Thread-safe.
class BatchCache {
 public:
  enum class Origin : std::uint8_t { kPublished, kRead };

  static constexpr Duration kIdleTime = std::chrono::seconds(1);

  struct Lookups {
    std::uint64_t all = 0;
    std::uint64_t hits = 0;
  };

  // It follows the budget's limit as that moves, up to `most_bytes`.
  explicit BatchCache(ByteBudget& budget, std::size_t most_bytes = kNoByteLimit)
      : budget_(budget), most_bytes_(most_bytes), memory_(budget) {}

  // A batch with an empty payload is cached as an index. The newest batch of a share stays, even if
  // it is more than the share may hold: it may be the one that a subscriber waits for.
  void Add(PartitionId partition, Batch batch, Origin origin);

  std::optional<Batch> Find(PartitionId partition, Sequence sequence, Detail detail) const;
  Lookups lookups() const;

  // Gives up what others have come to need since the last Add(). That includes the newest batch of
  // a share, once the calls have seen it go unused for kIdleTime.
  void GiveWay(Instant now);

  // Drops the batches whose last message is in `lasts`.
  void Erase(PartitionId partition, SequenceRange lasts);

 private:
  using Key = std::pair<PartitionId, Sequence>;  // With the batch's last sequence.

  struct Entry {
    Key key;
    Batch batch;
    Origin origin;
    std::optional<Instant> unused_since;  // As GiveWay() saw it.
  };

  struct Share {
    std::size_t used = 0;
    std::list<Entry> oldest_first;
  };

  using Map = absl::btree_map<Key, std::list<Entry>::iterator>;

  Share& ShareOf(Origin origin) { return shares_[static_cast<std::size_t>(origin)]; }
  Map::iterator Drop(Map::iterator entry);
  std::size_t LimitOf(Origin origin) const;
  void Trim(Origin origin);
  void DropIdleExcess(Origin origin, Instant now);
  void Account() { memory_.Resize(shares_[0].used + shares_[1].used); }

  const ByteBudget& budget_;
  const std::size_t most_bytes_;
  mutable std::mutex mutex_;
  Reservation memory_;
  std::array<Share, 2> shares_;
  Map entries_;
  mutable Lookups lookups_;
};

}  // namespace tidings
