#pragma once

#include <algorithm>

#include "server/delivery/flow_control.h"

namespace tidings {

// The requests, and their bytes, that all subscriptions together may have in flight.
//
// A subscription may start a request only while it holds less than a quarter of what is free. So
// one alone takes a fifth at most, and those with slow endpoints leave room for the others.
class PushCapacity {
 public:
  // What one subscription has in flight.
  class Share {
   public:
    explicit Share(PushCapacity& capacity) : free_(capacity.free_) {}

    Amount held() const { return held_; }

    // How much more it may start. As in flow control, the last request may overshoot the bytes.
    Amount room() const {
      return {Room(free_.messages, held_.messages), Room(free_.bytes, held_.bytes)};
    }

    void Take(std::int64_t bytes) { Add({1, bytes}); }
    void Release(std::int64_t bytes) { Add({-1, -bytes}); }

   private:
    static constexpr std::int64_t kFreePerHeld = 4;

    static std::int64_t Room(std::int64_t free, std::int64_t held) {
      return std::max<std::int64_t>(0, free - kFreePerHeld * held + kFreePerHeld) /
             (kFreePerHeld + 1);
    }

    void Add(Amount amount) {
      held_ = {held_.messages + amount.messages, held_.bytes + amount.bytes};
      free_ = {free_.messages - amount.messages, free_.bytes - amount.bytes};
    }

    Amount& free_;
    Amount held_;
  };

  explicit PushCapacity(Amount total) : free_(total) {}

 private:
  Amount free_;
};

}  // namespace tidings
