#include "core/byte_budget.h"

#include <vector>

namespace tidings {

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  ShrinkTo(0);
  budget_ = other.budget_;
  bytes_ = std::exchange(other.bytes_, 0);
  return *this;
}

bool Reservation::TryGrow(std::size_t bytes) {
  if (!budget_->TryTake(bytes)) return false;
  bytes_ += bytes;
  return true;
}

void Reservation::ShrinkTo(std::size_t bytes) {
  if (bytes < bytes_) budget_->GiveBack(std::exchange(bytes_, bytes) - bytes);
}

void ByteBudget::Reserve(std::size_t bytes, Callback<Reservation> granted) {
  {
    const std::lock_guard lock(mutex_);
    waiters_.push_back({bytes, std::move(granted)});
  }
  GiveBack(0);
}

bool ByteBudget::TryTake(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (!waiters_.empty() || !Fits(bytes)) return false;
  used_ += bytes;
  return true;
}

void ByteBudget::GiveBack(std::size_t bytes) {
  std::vector<Waiter> served;
  {
    const std::lock_guard lock(mutex_);
    used_ -= bytes;
    for (; !waiters_.empty() && Fits(waiters_.front().bytes); waiters_.pop_front()) {
      used_ += waiters_.front().bytes;
      served.push_back(std::move(waiters_.front()));
    }
  }
  for (Waiter& waiter : served) {
    Reservation reservation(*this);
    reservation.bytes_ = waiter.bytes;
    waiter.granted(std::move(reservation));
  }
}

}  // namespace tidings
