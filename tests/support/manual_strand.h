#pragma once

#include <deque>
#include <memory>
#include <stdexcept>

#include "core/runtime.h"

namespace tidings {

// A strand that runs its tasks when the test says so. For one thread, and code without timers.
class ManualStrand final : public Strand {
 public:
  void Post(Task task) override { tasks_.push_back(std::move(task)); }

  std::unique_ptr<Timer> MakeTimer(Task /*task*/) override {
    throw std::logic_error("a ManualStrand has no timers");
  }

  // Runs the tasks that they post, too.
  void RunAll() {
    for (; !tasks_.empty(); tasks_.pop_front()) tasks_.front()();
  }

 private:
  std::deque<Task> tasks_;
};

}  // namespace tidings
