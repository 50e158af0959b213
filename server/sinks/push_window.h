#pragma once

#include <algorithm>
#include <cstdint>

namespace tidings {

// How many requests one subscription may have in flight. While its endpoint keeps up, that doubles
// with each round trip.
class PushWindow {
 public:
  static constexpr std::int64_t kInitial = 4;
  // Where Google's window stops doubling. A subscription's share of the broker is less than this.
  static constexpr std::int64_t kLargest = 3000;

  std::int64_t size() const { return size_; }

  void Record(bool succeeded) {
    size_ = std::clamp<std::int64_t>(succeeded ? size_ + 1 : size_ / 2, 1, kLargest);
  }

 private:
  std::int64_t size_ = kInitial;
};

}  // namespace tidings
