#include "storage/postgres/loop.h"

#include <pthread.h>

#include <algorithm>

namespace tidings::pgstore {

Loop::Loop(const char* thread_name, std::function<Instant()> step)
    : step_(std::move(step)), thread_([this] { Run(); }) {
  pthread_setname_np(thread_.native_handle(), thread_name);
}

void Loop::Stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Loop::RunBy(Instant time) {
  const std::lock_guard lock(mutex_);
  if (time >= due_) return;
  due_ = time;
  changed_.notify_one();
}

void Loop::Run() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_ || due_ == Instant()) {
    if (due_ == kNever) {
      changed_.wait(lock);
    } else if (const Instant due = due_; SteadyNow() < due) {
      changed_.wait_until(lock, due);
    } else {
      due_ = kNever;
      lock.unlock();
      const Instant next = step_();
      lock.lock();
      due_ = std::min(due_, next);
    }
  }
}

}  // namespace tidings::pgstore
