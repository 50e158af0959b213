#include "storage/rocksdb/chore.h"

#include <pthread.h>

#include <algorithm>

namespace tidings {

Chore::Chore(const char* thread_name, Pace pace, std::function<bool()> work)
    : pace_(pace),
      work_(std::move(work)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {
  pthread_setname_np(thread_.native_handle(), thread_name);
}

void Chore::Request() {
  const std::lock_guard lock(mutex_);
  last_request_ = Clock::now();
  if (pending_) return;
  pending_ = true;
  first_request_ = last_request_;
  requested_.notify_one();
}

void Chore::Run(const std::stop_token& stop) {
  Clock::time_point rested;
  std::unique_lock lock(mutex_);
  while (requested_.wait(lock, stop, [&] { return pending_; }) && !stop.stop_requested()) {
    const Clock::time_point due =
        std::max(rested, std::min(last_request_ + pace_.quiet, first_request_ + pace_.at_most));
    const Clock::time_point start = Clock::now();
    if (start < due) {
      requested_.wait_until(lock, stop, due, [] { return false; });
      continue;
    }
    pending_ = false;
    lock.unlock();
    if (work_()) Request();
    rested = Clock::now() + (Clock::now() - start) * pace_.rest_factor;
    lock.lock();
  }
}

}  // namespace tidings
