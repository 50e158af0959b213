#include "storage/postgres/group_committer.h"

#include <absl/container/flat_hash_set.h>
#include <pthread.h>

#include <algorithm>
#include <map>
#include <utility>

namespace tidings::pgstore {
namespace {

// A key must fit an index's page, or its statement would fail for every partition in it.
constexpr std::size_t kMaxKeyBytes = 2600;

// What a row costs besides its data. It bounds the rows of a group, and so its time.
constexpr std::size_t kRowBytes = 256;

absl::StatusOr<std::size_t> WeightOf(const Commit& commit) {
  if (commit.empty()) return 0;
  std::size_t bytes = kRowBytes * (1 + commit.log_erasures.size() + commit.state_erasures.size());
  std::size_t longest_key = 0;
  const auto weigh = [&](const auto& changes) {
    for (const auto& change : changes) {
      longest_key = std::max(longest_key, change.key.size());
      bytes += kRowBytes + change.key.size() + (change.value ? change.value->size() : 0);
    }
  };
  weigh(commit.state_changes);
  weigh(commit.catalog_changes);
  for (const LogRecord& record : commit.log_appends) bytes += kRowBytes + SizeOf(record);
  if (longest_key <= kMaxKeyBytes) return bytes;
  return InvalidArgument("a name or key has {} bytes, and PostgreSQL can keep {}", longest_key,
                         kMaxKeyBytes);
}

}  // namespace

GroupCommitter::GroupCommitter(Database& database, Feed& feed, Options options)
    : database_(database), feed_(feed), options_(std::move(options)) {
  const int lanes = options_.bucket == nullptr ? 2 : 3;
  for (int lane = 0; lane < lanes; ++lane) {
    lanes_.emplace_back([this, lane] { Work(lane == 0); });
    pthread_setname_np(lanes_.back().native_handle(), "store-commit");
  }
}

void GroupCommitter::Stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    WakeLanes();
  }
  lanes_.clear();
}

void GroupCommitter::Open(PartitionId partition, Callback<absl::StatusOr<TenurePtr>> done) {
  const std::lock_guard lock(mutex_);
  TenurePtr& tenure = tenures_[partition];
  if (tenure) tenure->takes_commits = false;
  tenure = std::make_shared<Tenure>(Tenure{partition});
  waiting_.emplace_back(Opening{tenure, std::move(done)});
  WakeLanes();
}

void GroupCommitter::Close(const TenurePtr& tenure) {
  const std::lock_guard lock(mutex_);
  const auto found = tenures_.find(tenure->partition);
  if (found != tenures_.end() && found->second == tenure) tenures_.erase(found);
}

// The database would refuse its commits anyway, but an empty one never gets there.
void GroupCommitter::NoteMoved(PartitionId partition) {
  const std::lock_guard lock(mutex_);
  const auto found = tenures_.find(partition);
  if (found != tenures_.end() && found->second->is_open) found->second->takes_commits = false;
}

void GroupCommitter::Write(const TenurePtr& tenure, Commit commit, Callback<absl::Status> done) {
  const absl::StatusOr<std::size_t> weight = WeightOf(commit);
  std::unique_lock lock(mutex_);
  const absl::Status refusal = tenure->takes_commits ? weight.status() : Lapsed();
  tenure->takes_commits = refusal.ok();
  const std::size_t bytes = refusal.ok() ? *weight : 0;
  if (bytes == 0 && tenure->unanswered == 0) {
    lock.unlock();
    return done(refusal);
  }
  ++tenure->unanswered;
  waiting_bytes_ += bytes;
  waiting_.emplace_back(
      Writing{tenure, std::move(commit), std::move(done), refusal, bytes, SteadyNow()});
  WakeLanes();
}

void GroupCommitter::ReserveIds(std::uint64_t count, std::uint64_t at_least,
                                Callback<absl::StatusOr<std::uint64_t>> done) {
  const std::lock_guard lock(mutex_);
  waiting_reservations_.push_back({count, at_least, std::move(done)});
  WakeLanes();
}

void GroupCommitter::Call(const char* statement, postgres::Parameters parameters,
                          Callback<absl::Status> done) {
  const std::lock_guard lock(mutex_);
  waiting_calls_.push_back({statement, std::move(parameters), std::move(done)});
  WakeLanes();
}

LatencyHistogram GroupCommitter::latencies() const {
  const std::lock_guard lock(mutex_);
  return latencies_;
}

bool GroupCommitter::ShouldStartGroup(bool is_first_lane) const {
  if (groups_started_ > groups_ended_) return waiting_bytes_ >= options_.group_bytes / 4;
  return is_first_lane &&
         !(waiting_.empty() && waiting_reservations_.empty() && waiting_calls_.empty());
}

void GroupCommitter::WakeLanes() {
  if (is_stopping_ || ShouldStartGroup(true)) first_lane_wanted_.notify_one();
  if (is_stopping_ || ShouldStartGroup(false)) other_lanes_wanted_.notify_all();
}

void GroupCommitter::Work(bool is_first_lane) {
  Link link(database_);
  std::unique_lock lock(mutex_);
  while (true) {
    (is_first_lane ? first_lane_wanted_ : other_lanes_wanted_).wait(lock, [&] {
      return ShouldStartGroup(is_first_lane) || (is_stopping_ && groups_started_ == groups_ended_);
    });
    if (!ShouldStartGroup(is_first_lane)) return;
    const std::uint64_t turn = groups_started_++;
    {
      Group group = TakeGroup();
      WakeLanes();
      lock.unlock();
      GroupWrite transaction(database_, link, options_.bucket);
      for (Writing& write : group.writes) {
        if (write.bytes == 0) continue;
        GroupWrite::Part& part = transaction.parts()[write.tenure->partition];
        part.fence = &write.tenure->fence;
        part.change.Add(std::move(write.commit));
      }
      transaction.Stage();
      lock.lock();
      turn_ended_.wait(lock, [&] { return groups_ended_ == turn; });
      lock.unlock();
      CommitAll(transaction, group.writes);
      for (auto& [statement, parameters, done] : group.calls)
        feed_.AnswerAfterCatchUp(link.Call(statement, parameters).status(), std::move(done));
      OpenAll(link, group.opens);
      ReserveAll(link, group.reservations);
    }
    lock.lock();
    ++groups_ended_;
    turn_ended_.notify_all();
    WakeLanes();
  }
}

GroupCommitter::Group GroupCommitter::TakeGroup() {
  Group group{.reservations = std::exchange(waiting_reservations_, {}),
              .calls = std::exchange(waiting_calls_, {})};
  absl::flat_hash_set<PartitionId> written;
  absl::flat_hash_set<PartitionId> held_back;
  std::vector<std::variant<Writing, Opening>> later;
  std::size_t bytes = 0;
  for (; !waiting_.empty() && bytes < options_.group_bytes; waiting_.pop_front()) {
    auto& next = waiting_.front();
    const PartitionId partition =
        std::visit([](const auto& work) { return work.tenure->partition; }, next);
    Writing* write = std::get_if<Writing>(&next);
    // A partition's commits in a group share their fate, and a conflict must not fail earlier ones.
    if (write != nullptr && !write->commit.catalog_changes.empty() && written.contains(partition))
      held_back.insert(partition);
    if (held_back.contains(partition)) {
      later.push_back(std::move(next));
    } else if (write != nullptr) {
      if (write->bytes > 0) written.insert(partition);
      bytes += write->bytes;
      group.writes.push_back(std::move(*write));
    } else {
      group.opens.push_back(std::get<Opening>(std::move(next)));
    }
  }
  waiting_bytes_ -= bytes;
  waiting_.insert(waiting_.begin(), std::make_move_iterator(later.begin()),
                  std::make_move_iterator(later.end()));
  return group;
}

void GroupCommitter::CommitAll(GroupWrite& transaction, std::vector<Writing>& writes) {
  const std::int64_t growth = transaction.Apply();
  std::optional<absl::Status> caught_up;
  for (auto& [id, part] : transaction.parts()) {
    // After a conflict too, so that a retry starts from what has won.
    if (!part.concerns_followers || absl::IsUnavailable(part.outcome)) continue;
    if (!caught_up) caught_up = feed_.CatchUp();
    part.outcome.Update(*caught_up);
  }
  if (!transaction.parts().empty()) options_.on_write(growth, transaction.needs_tidying());

  const Instant now = SteadyNow();
  std::unique_lock lock(mutex_);
  for (Writing& write : writes) {
    Tenure& tenure = *write.tenure;
    if (tenure.fence.epoch == Fence::kRefused) {
      write.refusal = Lapsed();
    } else if (write.bytes > 0) {
      write.refusal = transaction.parts().at(tenure.partition).outcome;
      if (write.refusal.ok()) latencies_.Add((now - write.submitted).count());
    }
    if (write.refusal.ok()) continue;
    tenure.fence.epoch = Fence::kRefused;
    tenure.takes_commits = false;
  }
  lock.unlock();
  for (Writing& write : writes) write.done(write.refusal);
  lock.lock();
  for (const Writing& write : writes) --write.tenure->unanswered;
}

void GroupCommitter::OpenAll(Link& link, std::vector<Opening>& opens) {
  if (opens.empty()) return;
  const absl::Status status = FenceAll(link, opens);
  for (auto& [tenure, done] : opens) {
    if (status.ok() && tenure->fence.epoch != Fence::kRefused) {
      done(tenure);
      continue;
    }
    Close(tenure);
    done(status.ok() ? Unavailable("another broker owns the topic; retry the call") : status);
  }
}

absl::Status GroupCommitter::FenceAll(Link& link, const std::vector<Opening>& opens) {
  std::map<PartitionId, std::int64_t> epochs;
  for (const Opening& open : opens) epochs[open.tenure->partition] = Fence::kAbsent;
  postgres::Array ids = postgres::Array::OfBigint();
  for (const auto& [id, epoch] : epochs) ids.Add(id);
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows rows,
                           link.Call("SELECT * FROM open_partitions($1, $2)",
                                     {database_.owner(), std::move(ids).Finish()}));
  for (int row = 0; row < rows.size(); ++row)
    epochs[static_cast<PartitionId>(rows.Integer(row, 0))] = rows.Integer(row, 1);
  TIDINGS_RETURN_IF_ERROR(feed_.CatchUp());
  const std::lock_guard lock(mutex_);
  for (const Opening& open : opens) {
    open.tenure->fence.epoch = epochs[open.tenure->partition];
    open.tenure->is_open = true;
  }
  return absl::OkStatus();
}

void GroupCommitter::ReserveAll(Link& link, std::vector<Reserving>& reservations) {
  if (reservations.empty()) return;
  std::uint64_t count = 0;
  std::uint64_t at_least = 0;
  for (const Reserving& reservation : reservations) {
    count += reservation.count;
    at_least = std::max(at_least, reservation.at_least);
  }
  const absl::StatusOr<postgres::Rows> rows =
      link.Call("SELECT reserve_ids($1, $2)", {at_least, count});
  std::uint64_t next = rows.ok() ? rows->Integer(0, 0) : 0;
  for (Reserving& reservation : reservations) {
    rows.ok() ? reservation.done(next) : reservation.done(rows.status());
    next += reservation.count;
  }
}

}  // namespace tidings::pgstore
