#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "storage/postgres/link.h"
#include "storage/postgres/loop.h"
#include "storage/roster.h"

namespace tidings::pgstore {

// Reads what has changed in the catalog and the roster, and tells their followers. Thread-safe.
class Feed {
 public:
  // `on_move` hears of each partition that has been moved away from this broker.
  Feed(Database& database, Callback<PartitionId> on_move)
      : database_(database), on_move_(std::move(on_move)), link_(database) {}

  // These block until the follower has heard of everything.
  absl::Status Follow(CatalogFollower& follower);
  absl::Status Follow(RosterFollower follower);
  absl::Status CatchUp();

  // Calls are answered in order, and those that wait together share one read.
  void CatchUp(Callback<absl::Status> done);

  // Catches up, and then answers with the first error.
  void AnswerAfterCatchUp(absl::Status outcome, Callback<absl::Status> done);

  // Answers those that are waiting.
  void Stop() { loop_.Stop(); }

 private:
  // A server that has lost changes may give a version out again, for another value.
  struct KnownEntry {
    CatalogVersion version;
    std::size_t hash;

    bool operator==(const KnownEntry&) const = default;
  };

  struct KnownOwner {
    BrokerId broker;
    std::int64_t revision;

    bool operator==(const KnownOwner&) const = default;
  };

  absl::Status Read();
  std::vector<CatalogEntry> TakeCatalogChanges(const postgres::Rows& rows, bool is_whole);
  std::vector<Ownership> TakeOwnerChanges(const postgres::Rows& rows, bool is_whole);
  bool TakeMembers(const postgres::Rows& rows);
  Instant AnswerWaiting();

  Database& database_;

  std::mutex read_mutex_;
  Callback<PartitionId> on_move_;
  Link link_;
  std::string server_;
  std::int64_t revision_ = 0;
  CatalogFollower* catalog_follower_ = nullptr;
  bool needs_reset_ = false;
  RosterFollower roster_follower_;
  absl::flat_hash_map<std::string, KnownEntry> catalog_;
  absl::flat_hash_map<PartitionId, KnownOwner> owners_;
  std::vector<Member> members_;

  std::mutex waiting_mutex_;
  std::vector<Callback<absl::Status>> waiting_;
  Loop loop_{"store-feed", [this] { return AnswerWaiting(); }};
};

}  // namespace tidings::pgstore
