#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <mutex>

#include "core/callback.h"

namespace tidings {

// A partition's stay on this broker. Calls and sinks hold it while they work on the topic, so that
// a handover can wait for them. Thread-safe.
class Tenancy {
 public:
  Tenancy() = default;
  Tenancy(const Tenancy&) = delete;
  ~Tenancy();

  // For work that goes on until it is told to end. `on_notice` must only post its work.
  void AddGuest(const void* guest, Task on_notice);
  void RemoveGuest(const void* guest);

  // Tells the guests, later ones too. `vacated` runs when the last holder lets go.
  void GiveNotice(Task vacated);

 private:
  std::mutex mutex_;
  absl::flat_hash_map<const void*, Task> guests_;
  Task vacated_;
};

using TenancyPtr = std::shared_ptr<Tenancy>;

}  // namespace tidings
