// Threads, clocks and chance, as interfaces, so that tests can simulate them.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "core/callback.h"
#include "core/time.h"

namespace tidings {

// Runs its task on its strand. Use and destroy it only there; destroying it cancels it.
class Timer {
 public:
  virtual ~Timer() = default;

  // Makes the timer fire once, no later than `time`. It stays set if it was set earlier than that.
  virtual void FireBy(Instant time) = 0;
};

// Runs tasks one at a time, in the order posted.
class Strand {
 public:
  virtual ~Strand() = default;

  // Thread-safe. Never runs the task inside this call.
  virtual void Post(Task task) = 0;

  virtual std::unique_ptr<Timer> MakeTimer(Task task) = 0;
};

// Thread-safe.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual std::shared_ptr<Strand> MakeStrand() = 0;
  virtual Now now() const = 0;
  virtual std::uint64_t RandomBits() = 0;
};

// Returns a callback, good for one call from any thread, that runs `function` on `strand`.
template <typename Function>
auto OnStrand(std::shared_ptr<Strand> strand, Function function) {
  return [strand = std::move(strand), function = std::move(function)](auto... results) mutable {
    strand->Post([function = std::move(function), ... results = std::move(results)]() mutable {
      function(std::move(results)...);
    });
  };
}

// A member that lets work posted to its owner's strand lapse once the owner is gone.
class Lifetime {
 public:
  // Returns `function`, made to do nothing after this object is destroyed.
  template <typename Function>
  auto Guard(Function function) const {
    return
        [alive = std::weak_ptr(alive_), function = std::move(function)](auto&&... results) mutable {
          if (!alive.expired()) function(std::forward<decltype(results)>(results)...);
        };
  }

 private:
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace tidings
