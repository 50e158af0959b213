#pragma once

#include <atomic>

#include "core/reply.h"
#include "server/cluster/view.h"

namespace tidings::cluster {

// This broker's place in the roster. After End() it leaves the store alone, which may then be
// destroyed: it has no lease, and its calls get UNAVAILABLE. Thread-safe.
class Membership {
 public:
  Membership(Roster& roster, View& view, Duration lease)
      : roster_(roster), view_(view), lease_(lease) {}

  // Blocks. `on_news` runs on any thread, and must only post its work.
  absl::Status Join(const peer::Card& card, std::function<void(View::News)> on_news);
  void End() { is_member_ = false; }

  BrokerId id() const { return id_; }
  View& view() const { return view_; }
  Duration lease() const { return lease_; }
  bool has_ended() const { return !is_member_; }
  bool holds_lease() const { return is_member_ && roster_.holds_lease(); }

  // The lease comes first, since the view has caught up by the time that it holds again.
  bool Owns(PartitionId partition) const {
    return holds_lease() && view_.OwnerOf(partition) == id_;
  }

  // As the roster's.
  void SetCard(const peer::Card& card, Reply<absl::Status> reply);
  void Reassign(std::vector<Move> moves, Reply<absl::Status> reply);
  void Remove(BrokerId member, Reply<absl::Status> reply);
  void CatchUp(Reply<absl::Status> reply = [](const absl::Status&) {});

 private:
  Roster& roster_;
  View& view_;
  const Duration lease_;
  BrokerId id_ = BrokerId::kNone;
  std::atomic<bool> is_member_ = false;
};

// What a broker without its lease tells callers. Its copy of the catalog may be behind.
absl::Status NoLease();

}  // namespace tidings::cluster
