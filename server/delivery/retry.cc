#include "server/delivery/retry.h"

#include <algorithm>

namespace tidings {

Duration Backoff::After(int failures) const {
  constexpr Duration kFirstStepFromZero = std::chrono::milliseconds(100);
  constexpr int kMaxDoublings = 30;  // Takes a microsecond past the longest maximum.
  const bool from_zero = minimum == Duration::zero();
  const int doublings = failures - (from_zero ? 2 : 1);
  if (doublings < 0) return Duration::zero();
  const Duration first = from_zero ? kFirstStepFromZero : minimum;
  return std::min(maximum, first * (std::int64_t{1} << std::min(doublings, kMaxDoublings)));
}

}  // namespace tidings
