#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <utility>

#include "core/callback.h"

namespace tidings {

class ByteBudget;

// Bytes taken from a ByteBudget. Destroying it gives them back.
class Reservation {
 public:
  Reservation() = default;
  explicit Reservation(ByteBudget& budget) : budget_(&budget) {}
  Reservation(Reservation&& other) noexcept
      : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation() { ShrinkTo(0); }

  // Fails if the budget lacks room, or if others wait for it.
  [[nodiscard]] bool TryGrow(std::size_t bytes);
  void ShrinkTo(std::size_t bytes);

 private:
  friend class ByteBudget;

  ByteBudget* budget_ = nullptr;
  std::size_t bytes_ = 0;
};

// A limit on the memory that many holders use together. Something larger than the whole budget is
// let in alone. Thread-safe. It must outlive its reservations.
class ByteBudget {
 public:
  explicit ByteBudget(std::size_t limit) : limit_(limit) {}

  // Calls `granted` once there is room, first come first served, on whichever thread made the room.
  void Reserve(std::size_t bytes, Callback<Reservation> granted);

 private:
  friend class Reservation;

  struct Waiter {
    std::size_t bytes;
    Callback<Reservation> granted;
  };

  bool Fits(std::size_t bytes) const { return used_ == 0 || used_ + bytes <= limit_; }
  bool TryTake(std::size_t bytes);
  void GiveBack(std::size_t bytes);

  const std::size_t limit_;
  std::mutex mutex_;
  std::size_t used_ = 0;
  std::deque<Waiter> waiters_;
};

}  // namespace tidings
