#include "server/sinks/push_backoff.h"

#include <cmath>

namespace tidings {
namespace {

constexpr std::chrono::duration<double> kShortestPause = std::chrono::milliseconds(100);
constexpr std::chrono::duration<double> kLongestPause = std::chrono::seconds(60);
constexpr double kToleratedShare = 0.05;
constexpr std::size_t kSuccessesToClear = 5;

}  // namespace

void PushBackoff::Record(bool succeeded, Instant now) {
  failures_ <<= 1;
  failures_[0] = !succeeded;
  if ((failures_ << (failures_.size() - kSuccessesToClear)).none()) failures_.reset();

  const double share =
      static_cast<double>(failures_.count()) / static_cast<double>(failures_.size());
  resume_at_ = now;
  if (share < kToleratedShare) return;
  resume_at_ += std::chrono::round<Duration>(kShortestPause *
                                             std::pow(kLongestPause / kShortestPause, share));
}

}  // namespace tidings
