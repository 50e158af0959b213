#pragma once

#include <absl/container/flat_hash_map.h>

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <variant>
#include <vector>

#include "core/histogram.h"
#include "storage/postgres/feed.h"
#include "storage/postgres/group_write.h"

namespace tidings::pgstore {

// Does all that is waiting in one go: a transaction for the commits of all partitions, one for the
// opens, and one for the ids. There is no timer, so a lone commit goes at once.
//
// Groups take turns to commit and answer, in order. While one has its turn, other threads send the
// large records of the next. Thread-safe.
class GroupCommitter {
 public:
  // One opening of a partition.
  struct Tenure {
    PartitionId partition{};
    Fence fence;                // For the group whose turn it is.
    bool is_open = false;       // This and the rest are under the committer's mutex.
    bool takes_commits = true;  // Those that it has taken go on.
    std::size_t unanswered = 0;
  };
  using TenurePtr = std::shared_ptr<Tenure>;

  struct Options {
    Bucket* bucket;  // May be null.
    std::size_t group_bytes;
    std::function<void(std::int64_t growth, bool needs_tidying)> on_write;
  };

  GroupCommitter(Database& database, Feed& feed, Options options);
  ~GroupCommitter() { Stop(); }

  // Finishes what is waiting.
  void Stop();

  void Open(PartitionId partition, Callback<absl::StatusOr<TenurePtr>> done);
  void Close(const TenurePtr& tenure);
  void NoteMoved(PartitionId partition);
  void Write(const TenurePtr& tenure, Commit commit, Callback<absl::Status> done);
  void ReserveIds(std::uint64_t count, std::uint64_t at_least,
                  Callback<absl::StatusOr<std::uint64_t>> done);

  // Runs a statement as a transaction of its own, and answers once the feed has caught up.
  void Call(const char* statement, postgres::Parameters parameters, Callback<absl::Status> done);

  LatencyHistogram latencies() const;

 private:
  struct Writing {
    TenurePtr tenure;
    Commit commit;
    Callback<absl::Status> done;
    absl::Status refusal;  // A refusal waits its turn too.
    std::size_t bytes;     // Zero if it writes nothing.
    Instant submitted;
  };
  struct Opening {
    TenurePtr tenure;
    Callback<absl::StatusOr<TenurePtr>> done;
  };
  struct Reserving {
    std::uint64_t count;
    std::uint64_t at_least;
    Callback<absl::StatusOr<std::uint64_t>> done;
  };
  struct Calling {
    const char* statement;
    postgres::Parameters parameters;
    Callback<absl::Status> done;
  };
  struct Group {
    std::vector<Writing> writes;
    std::vector<Opening> opens;
    std::vector<Reserving> reservations;
    std::vector<Calling> calls;
  };

  void Work(bool is_first_lane);
  bool ShouldStartGroup(bool is_first_lane) const;
  void WakeLanes();
  Group TakeGroup();
  void CommitAll(GroupWrite& transaction, std::vector<Writing>& writes);
  void OpenAll(Link& link, std::vector<Opening>& opens);
  absl::Status FenceAll(Link& link, const std::vector<Opening>& opens);
  static void ReserveAll(Link& link, std::vector<Reserving>& reservations);

  Database& database_;
  Feed& feed_;
  const Options options_;

  mutable std::mutex mutex_;
  std::condition_variable first_lane_wanted_;
  std::condition_variable other_lanes_wanted_;
  std::condition_variable turn_ended_;
  absl::flat_hash_map<PartitionId, TenurePtr> tenures_;
  std::deque<std::variant<Writing, Opening>> waiting_;
  std::vector<Reserving> waiting_reservations_;
  std::vector<Calling> waiting_calls_;
  std::size_t waiting_bytes_ = 0;
  std::uint64_t groups_started_ = 0;
  std::uint64_t groups_ended_ = 0;
  bool is_stopping_ = false;
  LatencyHistogram latencies_;
  std::vector<std::jthread> lanes_;
};

}  // namespace tidings::pgstore
