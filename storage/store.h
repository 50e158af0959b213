// What the broker needs of a storage engine.
//
// Everything here is thread-safe. Callbacks run on any thread, perhaps inside the call that took
// them, and must not block.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/callback.h"
#include "core/sequence.h"
#include "core/status.h"
#include "storage/usage.h"

namespace tidings {

// Each topic has a partition: a log, and a sorted map of state.
enum class PartitionId : std::uint64_t {};

struct LogRecord {
  Sequence key;
  std::vector<Bytes> parts;  // The value is their concatenation. A read gives one part.
};

struct StateEntry {
  std::string key;
  std::string value;
};

// The keys from `begin` up to, but not including, `end`.
struct KeyRange {
  std::string begin;
  std::string end;
};

struct StateChange {
  std::string key;
  std::optional<std::string> value;  // Nothing erases the key.
};

// Differs after each write of a catalog key, even if the key was erased in between.
enum class CatalogVersion : std::uint64_t { kAbsent = 0 };

struct CatalogEntry {
  std::string key;
  std::optional<std::string> value;  // Nothing means erased.
  // In a commit, the version that the key must have. From the store, the version that it has.
  CatalogVersion version = CatalogVersion::kAbsent;
};

// Changes that become durable together or not at all. They apply in the order of these fields.
struct Commit {
  std::vector<LogRecord> log_appends;
  std::vector<SequenceRange> log_erasures;  // By record key.
  std::vector<StateChange> state_changes;
  std::vector<KeyRange> state_erasures;
  bool erase_partition = false;
  std::vector<CatalogEntry> catalog_changes;

  bool empty() const {
    return log_appends.empty() && log_erasures.empty() && state_changes.empty() &&
           state_erasures.empty() && !erase_partition && catalog_changes.empty();
  }
};

inline constexpr std::size_t kNoByteLimit = std::numeric_limits<std::size_t>::max();

// The right to change one partition. It lapses when the partition is opened again, or when one of
// its commits fails. Work already handed over goes on if the handle is destroyed.
class Partition {
 public:
  virtual ~Partition() = default;

  // Commits apply, and are answered, in order. OK means durable. After an error the commit may or
  // may not have happened and all later ones fail: open the partition again and read it afresh.
  // The caller bounds how much it has waiting.
  virtual void Write(Commit commit, Callback<absl::Status> done) = 0;

  // Reads see every commit that was confirmed before them. They give entries in key order, and stop
  // once they hold `byte_limit` bytes.
  virtual void ReadLog(SequenceRange keys, std::size_t byte_limit,
                       Callback<absl::StatusOr<std::vector<LogRecord>>> done) = 0;
  virtual void ReadState(KeyRange keys, std::size_t byte_limit,
                         Callback<absl::StatusOr<std::vector<StateEntry>>> done) = 0;

  // Gives the entries for those of `keys` that exist, in the order of `keys`.
  virtual void FindState(std::vector<std::string> keys,
                         Callback<absl::StatusOr<std::vector<StateEntry>>> done) = 0;
};

// Keeps a copy of the catalog. Its calls come one at a time and must not call the store.
class CatalogFollower {
 public:
  virtual ~CatalogFollower() = default;

  // The whole catalog: at first, and again when changes may have been missed.
  virtual void Reset(std::span<const CatalogEntry> entries) = 0;

  // The changes of one commit, once durable and before the commit is answered.
  virtual void Apply(std::span<const CatalogEntry> changes) = 0;
};

class Backups;
class Roster;

class Store {
 public:
  virtual ~Store() = default;

  // Call once, before any commit. `follower` must outlive all commits.
  virtual absl::Status FollowCatalog(CatalogFollower& follower) = 0;

  // Answers once the commits of earlier handles are settled, and the follower has heard of them. A
  // new partition is empty.
  virtual void Open(PartitionId id, Callback<absl::StatusOr<std::unique_ptr<Partition>>> done) = 0;

  // Reserves `count` consecutive numbers that the store never gave out, none below `at_least`, and
  // answers with the first.
  virtual void ReserveIds(std::uint64_t count, std::uint64_t at_least,
                          Callback<absl::StatusOr<std::uint64_t>> done) = 0;

  // An error if new messages would eat into the space kept for acks and deletes. Does no I/O.
  virtual absl::Status CheckRoom() const = 0;

  // The fault, while commits fail. The store recovers by itself. Does no I/O.
  virtual absl::Status CheckHealth() const { return absl::OkStatus(); }

  // Does no I/O.
  virtual StoreUsage usage() const { return {}; }

  // Null unless it has been told where to keep them.
  virtual Backups* backups() { return nullptr; }

  // Null unless several brokers can share it.
  virtual Roster* roster() { return nullptr; }
};

}  // namespace tidings
