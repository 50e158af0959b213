#pragma once

#include <chrono>

namespace tidings::bench {

// CLOCK_MONOTONIC, so instants can be compared with those of the Python harness.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Seconds = std::chrono::duration<double>;

// How long a driver waits before it asks a server again.
inline constexpr std::chrono::milliseconds kRetryInterval{2};

}  // namespace tidings::bench
