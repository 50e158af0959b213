#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/status.h"

namespace tidings {

// Where and why a message does not fit its schema.
//
// Validators return a plain bool and keep no path as they descend. The one that fails states the
// cause, and each caller adds its own step on the way out. Every method that records returns false,
// so that it can end a condition: `return Check(value) || misfit.InField(name)`.
class Misfit {
 public:
  template <typename... Args>
  [[gnu::cold, gnu::noinline]] bool Because(fmt::format_string<Args...> format, Args&&... args) {
    cause_ = fmt::format(format, std::forward<Args>(args)...);
    return false;
  }
  [[gnu::cold]] bool BecauseTooDeep();

  [[gnu::cold]] bool InField(std::string_view name);

  // Also for a map's entries, whose keys are the user's data and so stay out of errors.
  [[gnu::cold]] bool AtIndex(std::size_t index);

  // INVALID_ARGUMENT, with a path that starts at `root`.
  absl::Status ToStatus(std::string_view root) const;

 private:
  std::string path_;
  std::string cause_;
};

}  // namespace tidings
