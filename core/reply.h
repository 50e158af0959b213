#pragma once

#include <concepts>
#include <utility>

#include "core/callback.h"
#include "core/status.h"

namespace tidings {

// A callback for an absl::Status or absl::StatusOr that is called exactly once. Dropping it answers
// UNAVAILABLE, so work that is abandoned, as after a failed commit, leaves no caller waiting.
template <typename Result>
class Reply {
 public:
  template <std::invocable<Result> Function>
    requires(!std::same_as<Function, Reply>)
  Reply(Function function)  // NOLINT(google-explicit-constructor): as std::function's.
      : callback_(std::move(function)) {}

  Reply(Reply&& other) noexcept : callback_(std::exchange(other.callback_, nullptr)) {}
  Reply& operator=(Reply&&) = delete;

  ~Reply() {
    if (!callback_) return;
    callback_(absl::UnavailableError(
        "the broker is stopping, or recovering from a storage fault that its log names; retry"));
  }

  void operator()(Result result) { std::exchange(callback_, nullptr)(std::move(result)); }

 private:
  Callback<Result> callback_;
};

}  // namespace tidings
