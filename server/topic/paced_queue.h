#pragma once

#include <deque>
#include <memory>

#include "core/runtime.h"

namespace tidings {

// Runs tasks on a strand a few at a time, letting its other work in between. When thousands of
// subscriptions wake at once, publishes and acks go on, and each finds more to send when its turn
// comes. Use it only on the strand.
class PacedQueue {
 public:
  explicit PacedQueue(std::shared_ptr<Strand> strand) : strand_(std::move(strand)) {}

  void Push(Task task) {
    tasks_.push_back(std::move(task));
    if (tasks_.size() == 1) ScheduleTurn();
  }

 private:
  void ScheduleTurn() {
    strand_->Post(lifetime_.Guard([this] {
      constexpr std::size_t kTasksPerTurn = 32;
      for (std::size_t left = std::min(kTasksPerTurn, tasks_.size()); left > 0; --left) {
        tasks_.front()();
        tasks_.pop_front();
      }
      if (!tasks_.empty()) ScheduleTurn();
    }));
  }

  const std::shared_ptr<Strand> strand_;
  std::deque<Task> tasks_;
  Lifetime lifetime_;
};

}  // namespace tidings
