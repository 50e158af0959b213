#include "server/broker/name_locks.h"

namespace tidings {

void NameLocks::Lock(const std::string& name, Callback<Turn> task) {
  {
    const std::lock_guard lock(mutex_);
    const auto [queue, was_free] = waiting_.try_emplace(name);
    if (!was_free) return queue->second.push_back(std::move(task));
  }
  task(MakeTurn(name));
}

NameLocks::Turn NameLocks::MakeTurn(const std::string& name) {
  return {nullptr, [this, name](void*) { PassOn(name); }};
}

void NameLocks::PassOn(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto queue = waiting_.find(name);
  if (queue->second.empty()) return waiting_.erase(queue);
  // The turn starts here, so that it passes on even if the task is dropped.
  strand_->Post([turn = MakeTurn(name), task = std::move(queue->second.front())]() mutable {
    task(std::move(turn));
  });
  queue->second.pop_front();
}

}  // namespace tidings
