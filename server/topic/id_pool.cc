#include "server/topic/id_pool.h"

namespace tidings {
namespace {

constexpr std::uint64_t kIdsPerBlock = 1 << 26;

}  // namespace

bool IdPool::IsPast(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  return next_ > id;
}

std::optional<std::uint64_t> IdPool::Take(std::uint64_t count) {
  std::unique_lock lock(mutex_);
  std::optional<std::uint64_t> first;
  if (end_ - next_ >= count) first = std::exchange(next_, next_ + count);
  if (end_ - next_ < kIdsPerBlock / 2 && !std::exchange(reserving_, true)) {
    lock.unlock();
    Renew([](const absl::Status&) {});  // After a failure the next call tries again.
  }
  return first;
}

void IdPool::Renew(Callback<absl::Status> done) {
  const auto at_least =
      static_cast<std::uint64_t>(std::max<std::int64_t>(1, ToMicros(runtime_.now().wall)));
  store_.ReserveIds(
      kIdsPerBlock, at_least,
      [this, done = std::move(done)](const absl::StatusOr<std::uint64_t>& first) mutable {
        {
          const std::lock_guard lock(mutex_);
          reserving_ = false;
          if (first.ok() && *first >= end_) {  // Answers may overtake each other.
            next_ = *first;
            end_ = *first + kIdsPerBlock;
          }
        }
        done(first.status());
      });
}

}  // namespace tidings
