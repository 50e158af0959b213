#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace tidings::bench {

// Fails the run: prints the reason and exits with 1, from any thread, without unwinding.
template <class... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> reason, Args&&... args) {
  fmt::print(stderr, "FAIL: {}\n", fmt::format(reason, std::forward<Args>(args)...));
  std::_Exit(EXIT_FAILURE);
}

}  // namespace tidings::bench
