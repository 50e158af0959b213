#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "storage/postgres/feed.h"
#include "storage/postgres/link.h"
#include "storage/postgres/loop.h"

namespace tidings::pgstore {

// Keeps this broker on the roster, and takes off those whose leases have run out, with a thread and
// a connection of its own. See Roster for what its calls promise. Thread-safe.
class Lease {
 public:
  // `bucket` is the name of this broker's, or empty.
  Lease(Database& database, Feed& feed, std::string bucket);

  absl::Status Join(std::string card, Duration length, RosterFollower follower);
  void SetCard(std::string card, Callback<absl::Status> done);
  void Leave(Callback<absl::Status> done);

  // It has joined, has not left, and does not hold its lease.
  bool has_lapsed() const { return has_joined_ && !has_left_ && !is_held(); }
  bool is_held() const { return !has_left_ && SteadyNow() < held_until_.load(); }

  // Stop the feed too before destroying this.
  void Stop() { loop_.Stop(); }

 private:
  Instant Step();
  absl::Status Renew(const std::string& card);
  absl::Status Enrol(const std::string& card);
  void HoldOnceCaughtUp(Instant sent);
  absl::Status TakeOff(BrokerId member, bool only_if_expired);

  Database& database_;
  Feed& feed_;
  const std::string bucket_;
  Link link_;
  Duration length_{};
  std::uint64_t renewed_on_connection_ = 0;
  std::atomic<Instant> held_until_;
  std::atomic<bool> has_joined_ = false;
  std::atomic<bool> has_left_ = false;

  std::mutex mutex_;
  std::string card_;
  std::vector<Callback<absl::Status>> waiting_;
  Loop loop_{"store-lease", [this] { return Step(); }};
};

}  // namespace tidings::pgstore
