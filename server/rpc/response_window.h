#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "server/rpc/http2_session.h"

namespace tidings::rpc {

// How far a server may get with one call's responses: through the first that is not dealt with,
// however large, and a window beyond. So a response that has memory can always arrive in full, and
// what arrives without memory is at most a window. Sizes include the prefix.
class ResponseWindow {
 public:
  bool CanBegin(std::size_t size) const {
    return ends_.empty() || begun_ + size <= allowed_ + kResponseWindowBytes;
  }

  // These return how many more bytes to allow the server now, which is mostly none.
  std::size_t Begin(std::size_t size) {
    ends_.push_back(begun_ += size);
    return TakeAllowance();
  }
  std::size_t DealWith(std::size_t responses) {
    ends_.erase(ends_.begin(), ends_.begin() + responses);
    return TakeAllowance();
  }

 private:
  std::size_t TakeAllowance() {
    const std::uint64_t due = ends_.empty() ? begun_ : ends_.front();
    return due - allowed_ < kResponseWindowBytes / 2 ? 0 : due - std::exchange(allowed_, due);
  }

  absl::InlinedVector<std::uint64_t, 2> ends_;  // Of those begun and not dealt with.
  std::uint64_t begun_ = 0;
  std::uint64_t allowed_ = 0;
};

}  // namespace tidings::rpc
