#include "storage/postgres/feed.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <utility>

#include "core/big_endian.h"

namespace tidings::pgstore {
namespace {

// The columns of changes_since(), and the kinds of its rows.
enum ChangeColumn { kKind, kName, kContent, kNumber, kVersion };
enum ChangeKind { kCatalogRow = 1, kOwnerRow, kStartOfMembers, kMemberRow };

}  // namespace

absl::Status Feed::Follow(CatalogFollower& follower) {
  const std::lock_guard lock(read_mutex_);
  catalog_follower_ = &follower;
  needs_reset_ = true;
  catalog_.clear();
  revision_ = 0;
  return Read();
}

absl::Status Feed::Follow(RosterFollower follower) {
  const std::lock_guard lock(read_mutex_);
  TIDINGS_RETURN_IF_ERROR(Read());
  RosterChange all{.members = members_};
  for (const auto& [partition, owner] : owners_) all.owners.push_back({partition, owner.broker});
  roster_follower_ = std::move(follower);
  roster_follower_(std::move(all));
  return absl::OkStatus();
}

absl::Status Feed::CatchUp() {
  const std::lock_guard lock(read_mutex_);
  return Read();
}

void Feed::CatchUp(Callback<absl::Status> done) {
  const std::lock_guard lock(waiting_mutex_);
  waiting_.push_back(std::move(done));
  loop_.RunNow();
}

void Feed::AnswerAfterCatchUp(absl::Status outcome, Callback<absl::Status> done) {
  CatchUp([outcome = std::move(outcome), done = std::move(done)](const absl::Status& read) mutable {
    done(outcome.ok() ? read : outcome);
  });
}

Instant Feed::AnswerWaiting() {
  std::unique_lock lock(waiting_mutex_);
  std::vector<Callback<absl::Status>> waiting = std::exchange(waiting_, {});
  lock.unlock();
  if (waiting.empty()) return kNever;
  const absl::Status status = CatchUp();
  for (Callback<absl::Status>& done : waiting) done(status);
  return kNever;
}

absl::Status Feed::Read() {
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows rows,
                           link_.Call("SELECT * FROM changes_since($1, $2)", {revision_, server_}));
  server_ = rows.Text(0, kName);
  revision_ = rows.Integer(0, kVersion);
  const bool is_whole = rows.Integer(0, kNumber) == 0;

  const std::vector<CatalogEntry> changes = TakeCatalogChanges(rows, is_whole);
  if (std::exchange(needs_reset_, false)) {
    catalog_follower_->Reset(changes);
  } else if (catalog_follower_ != nullptr && !changes.empty()) {
    catalog_follower_->Apply(changes);
  }
  std::vector<Ownership> owners = TakeOwnerChanges(rows, is_whole);
  const bool has_other_members = TakeMembers(rows);
  if (roster_follower_ && (has_other_members || !owners.empty()))
    roster_follower_({members_, std::move(owners)});
  return absl::OkStatus();
}

std::vector<CatalogEntry> Feed::TakeCatalogChanges(const postgres::Rows& rows, bool is_whole) {
  std::vector<CatalogEntry> erasures;
  std::vector<CatalogEntry> writes;
  absl::flat_hash_set<std::string> present;
  for (int row = 0; row < rows.size(); ++row) {
    if (rows.Integer(row, kKind) != kCatalogRow) continue;
    std::string key(rows.Text(row, kName));
    if (rows.IsNull(row, kContent)) {
      if (catalog_.erase(key) > 0) erasures.push_back({std::move(key)});
      continue;
    }
    if (is_whole) present.insert(key);
    const std::string_view value = rows.Text(row, kContent);
    const KnownEntry entry{static_cast<CatalogVersion>(rows.Integer(row, kVersion)),
                           std::hash<std::string_view>()(value)};
    if (std::exchange(catalog_[key], entry) != entry)
      writes.push_back({std::move(key), std::string(value), entry.version});
  }
  if (is_whole) {
    absl::erase_if(catalog_, [&](const auto& known) {
      if (present.contains(known.first)) return false;
      erasures.push_back({known.first});
      return true;
    });
  }
  std::ranges::move(writes, std::back_inserter(erasures));
  return erasures;
}

std::vector<Ownership> Feed::TakeOwnerChanges(const postgres::Rows& rows, bool is_whole) {
  std::vector<Ownership> changes;
  absl::flat_hash_set<PartitionId> present;
  for (int row = 0; row < rows.size(); ++row) {
    if (rows.Integer(row, kKind) != kOwnerRow) continue;
    const auto partition = static_cast<PartitionId>(rows.Integer(row, kNumber));
    const KnownOwner owner{BrokerId{ReadBigEndian(rows.Text(row, kContent))},
                           rows.Integer(row, kVersion)};
    if (owner.broker == BrokerId::kNone) {
      if (owners_.erase(partition) > 0) changes.push_back({partition, BrokerId::kNone});
      continue;
    }
    if (is_whole) present.insert(partition);
    const KnownOwner former = std::exchange(owners_[partition], owner);
    if (former == owner) continue;
    if (former.broker == database_.owner()) on_move_(partition);
    changes.push_back({partition, owner.broker});
  }
  if (is_whole) {
    absl::erase_if(owners_, [&](const auto& known) {
      if (present.contains(known.first)) return false;
      changes.push_back({known.first, BrokerId::kNone});
      return true;
    });
  }
  return changes;
}

bool Feed::TakeMembers(const postgres::Rows& rows) {
  bool has_list = false;
  for (int row = 0; row < rows.size(); ++row) {
    if (rows.Integer(row, kKind) == kStartOfMembers) {
      has_list = true;
      members_.clear();
    } else if (rows.Integer(row, kKind) == kMemberRow) {
      members_.push_back({static_cast<BrokerId>(rows.Integer(row, kNumber)),
                          std::string(rows.Text(row, kContent))});
    }
  }
  return has_list;
}

}  // namespace tidings::pgstore
