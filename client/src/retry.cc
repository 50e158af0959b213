#include "client/src/retry.h"

#include <algorithm>
#include <random>

namespace tidings::inline client_v1 {

bool IsTransient(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kAborted:
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kDeadlineExceeded:
    case absl::StatusCode::kInternal:
    case absl::StatusCode::kResourceExhausted:
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kUnknown:
      return true;
    default:
      return false;
  }
}

Clock::duration Backoff::Next() {
  constexpr Clock::duration kLongest = std::chrono::seconds{2};
  std::random_device chance;
  const Clock::duration wait{
      std::uniform_int_distribution<Clock::rep>(ceiling_.count() / 2, ceiling_.count())(chance)};
  ceiling_ = std::min(2 * ceiling_, kLongest);
  return wait;
}

}  // namespace tidings::inline client_v1
