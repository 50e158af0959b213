#include "tests/simulation/world/simulated_runtime.h"

#include <list>
#include <optional>

namespace tidings::simulation {

class SimulatedRuntime::QueuedStrand final : public Strand,
                                             public std::enable_shared_from_this<QueuedStrand> {
 public:
  explicit QueuedStrand(SimulatedRuntime& runtime) : runtime_(runtime) {}

  void Post(Task task) override {
    if (tasks.empty()) {
      // Even odds would hardly ever let one strand fall far behind the others.
      speed = runtime_.random_.OneOf({1, 8, 64});
      runtime_.busy_.push_back(shared_from_this());
    }
    tasks.push_back(std::move(task));
  }

  std::unique_ptr<Timer> MakeTimer(Task task) override;

  std::list<Task> tasks;
  std::size_t speed = 0;

 private:
  SimulatedRuntime& runtime_;
};

class SimulatedRuntime::QueuedTimer final : public Timer {
 public:
  QueuedTimer(SimulatedRuntime& runtime, std::shared_ptr<Strand> strand, Task task)
      : runtime_(runtime),
        strand_(std::move(strand)),
        task_(std::make_shared<Task>(std::move(task))) {}
  ~QueuedTimer() override { Unlist(); }

  void FireBy(Instant time) override {
    if (time >= set_for_) return;
    set_for_ = time;
    Unlist();
    listing_ = runtime_.timers_.emplace(time, this);
    runtime_.ReleaseDueTimers();
  }

  // Reaches its strand by way of another, so that tasks posted later can overtake it.
  void Release() {
    Unlist();
    runtime_.MakeStrand()->Post(OnStrand(strand_, lifetime_.Guard([this, time = set_for_] {
      if (time != set_for_) return;
      set_for_ = kNever;
      const std::shared_ptr<Task> task = task_;  // The task may destroy this timer.
      (*task)();
    })));
  }

 private:
  void Unlist() {
    if (listing_) runtime_.timers_.erase(*std::exchange(listing_, std::nullopt));
  }

  SimulatedRuntime& runtime_;
  const std::shared_ptr<Strand> strand_;
  const std::shared_ptr<Task> task_;
  Instant set_for_ = kNever;
  std::optional<decltype(timers_)::iterator> listing_;
  Lifetime lifetime_;
};

std::unique_ptr<Timer> SimulatedRuntime::QueuedStrand::MakeTimer(Task task) {
  return std::make_unique<QueuedTimer>(runtime_, shared_from_this(), std::move(task));
}

std::shared_ptr<Strand> SimulatedRuntime::MakeStrand() {
  return std::make_shared<QueuedStrand>(*this);
}

bool SimulatedRuntime::Step() {
  if (busy_.empty()) return false;
  const auto strand = random_.Weighted(busy_, [](const auto& busy) { return busy->speed; });
  Task task = std::move((*strand)->tasks.front());
  (*strand)->tasks.pop_front();
  if ((*strand)->tasks.empty()) busy_.erase(strand);
  task();
  return true;
}

bool SimulatedRuntime::Settle() {
  constexpr int kMostSteps = 1'000'000;
  for (int step = 0; step < kMostSteps; ++step) {
    if (!Step()) return true;
  }
  return false;
}

void SimulatedRuntime::Advance(Duration duration) {
  now_.instant += duration;
  now_.wall += duration;
  ReleaseDueTimers();
}

void SimulatedRuntime::DropTasks() {
  while (!busy_.empty()) {
    const std::list<Task> dropped = std::exchange(busy_.back()->tasks, {});
    busy_.pop_back();
  }
}

void SimulatedRuntime::ReleaseDueTimers() {
  while (next_timer() <= now_.instant) timers_.begin()->second->Release();
}

}  // namespace tidings::simulation
