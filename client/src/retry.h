#pragma once

#include <absl/status/status.h>

#include <chrono>

namespace tidings::inline client_v1 {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

inline constexpr Instant kNever = Instant::max();

// `start` plus `wait`, or kNever if that is too far off to count.
template <typename Duration>
Instant After(Instant start, Duration wait) {
  constexpr std::chrono::years kFarOff{100};
  return wait >= std::chrono::duration_cast<Duration>(kFarOff) ? kNever : start + wait;
}

// Whether the same call may succeed later.
bool IsTransient(const absl::Status& status);

// Waits that double from 10 ms to 2 s. Each is cut by up to half at random, so that the clients of
// a broker that restarts do not return in step.
class Backoff {
 public:
  Clock::duration Next();
  void Reset() { *this = {}; }

 private:
  Clock::duration ceiling_ = std::chrono::milliseconds{10};
};

}  // namespace tidings::inline client_v1
