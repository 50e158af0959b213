// What a store that several brokers share keeps besides their data: who is there, and who owns each
// partition. It decides nothing: the brokers say what moves where.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/time.h"
#include "storage/store.h"

namespace tidings {

// One run of one broker. Later ones have higher ids.
enum class BrokerId : std::uint64_t { kNone = 0 };

// The one partition that has no owner: any broker may open it, which fences the others.
inline constexpr PartitionId kSharedPartition{0};

struct Member {
  BrokerId id;
  std::string card;  // What it tells the others. The store does not read it.
};

struct Ownership {
  PartitionId partition;
  BrokerId owner;  // kNone once the partition is erased. It need not be a member any more.
};

struct Move {
  PartitionId partition;
  BrokerId from;
  BrokerId to;
};

struct RosterChange {
  std::vector<Member> members;    // All of them, by id.
  std::vector<Ownership> owners;  // Those that have changed, or at first all.
};

// Hears of each change, after the catalog's follower has heard of all that was durable by then. Its
// calls come one at a time, on any thread, and must not call the store.
using RosterFollower = absl::AnyInvocable<void(RosterChange)>;

// A partition belongs to the broker that first commits to it, until it is moved or erased. Only its
// owner can open it. A move makes the former owner's handle lapse, in the move's own transaction.
//
// Thread-safe. Each `done` comes after both followers have heard of all that was durable when the
// call took effect. While the store is out of reach, it soon gets UNAVAILABLE.
class Roster {
 public:
  virtual ~Roster() = default;

  // Call once, after FollowCatalog(). It blocks, and `follower` has heard of everything when it
  // returns. From then on the store renews the lease, and joins again under the same id if it has
  // been taken off. Each renewal catches up too.
  //
  // Members take off those whose leases have run out, but only once they have held their own for as
  // long, so that an outage of the store takes nobody's partitions.
  virtual absl::StatusOr<BrokerId> Join(std::string card, Duration lease,
                                        RosterFollower follower) = 0;

  // While this holds, no other member has found this one's lease run out, and the followers have
  // heard of all that was durable one lease ago. Does no I/O and takes no lock.
  virtual bool holds_lease() const = 0;

  // After a failure, the store goes on trying.
  virtual void SetCard(std::string card, Callback<absl::Status> done) = 0;

  // Makes the moves for which `from` is still the owner, and is this broker or no member, and for
  // which `to` is a member. It skips the others.
  virtual void Reassign(std::vector<Move> moves, Callback<absl::Status> done) = 0;

  // Takes a member off at once. If that is this broker, it does not join again.
  virtual void Remove(BrokerId member, Callback<absl::Status> done) = 0;

  // Calls that wait together share one read.
  virtual void CatchUp(Callback<absl::Status> done) = 0;
};

}  // namespace tidings
