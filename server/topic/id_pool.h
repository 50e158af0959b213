#pragma once

#include <mutex>
#include <optional>

#include "core/runtime.h"
#include "storage/store.h"

namespace tidings {

// Ids for messages, leases and resources, from blocks that it reserves in the store ahead of need.
//
// Blocks start no lower than the time in microseconds, so a store that has forgotten its past, as
// under `--dev`, still does not repeat the ids that clients hold. Thread-safe.
class IdPool {
 public:
  IdPool(Store& store, const Runtime& runtime) : store_(store), runtime_(runtime) {}

  // Starts on a new block, so that later ids are above all that any broker has given out so far.
  // Call it once before Take().
  void Renew(Callback<absl::Status> done);

  // Whether all ids from now on are above this one.
  bool IsPast(std::uint64_t id);

  // Returns the first of `count` consecutive ids. Fails only while the store does.
  std::optional<std::uint64_t> Take(std::uint64_t count);

 private:
  Store& store_;
  const Runtime& runtime_;
  std::mutex mutex_;
  std::uint64_t next_ = 0;
  std::uint64_t end_ = 0;
  bool reserving_ = false;
};

}  // namespace tidings
