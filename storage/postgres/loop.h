#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "core/time.h"

namespace tidings::pgstore {

inline Instant SteadyNow() {
  return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
}

// Runs a step again and again on a thread of its own. Thread-safe.
class Loop {
 public:
  // `step` returns when to run it next. The first run waits for RunBy().
  Loop(const char* thread_name, std::function<Instant()> step);

  ~Loop() { Stop(); }

  // Waits for a step under way, and for one that RunNow() has asked for.
  void Stop();

  void RunBy(Instant time);
  void RunNow() { RunBy(Instant()); }

 private:
  void Run();

  const std::function<Instant()> step_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Instant due_ = kNever;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace tidings::pgstore
