#pragma once

namespace tidings {

[[noreturn]] void FailCheck(const char* condition, const char* file, int line);

}  // namespace tidings

// Stops the process if an invariant is broken, in every build. Never use it on input.
#define TIDINGS_CHECK(condition) \
  ((condition) ? void() : ::tidings::FailCheck(#condition, __FILE__, __LINE__))
