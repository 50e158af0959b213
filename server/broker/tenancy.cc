#include "server/broker/tenancy.h"

namespace tidings {

Tenancy::~Tenancy() {
  if (vacated_) vacated_();
}

void Tenancy::AddGuest(const void* guest, Task on_notice) {
  const std::lock_guard lock(mutex_);
  if (vacated_) return on_notice();
  guests_[guest] = std::move(on_notice);
}

void Tenancy::RemoveGuest(const void* guest) {
  const std::lock_guard lock(mutex_);
  guests_.erase(guest);
}

void Tenancy::GiveNotice(Task vacated) {
  const std::lock_guard lock(mutex_);
  vacated_ = std::move(vacated);
  for (auto& [guest, on_notice] : guests_) on_notice();
  guests_.clear();
}

}  // namespace tidings
