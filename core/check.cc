#include "core/check.h"

#include <fmt/core.h>

#include <cstdlib>

namespace tidings {

void FailCheck(const char* condition, const char* file, int line) {
  fmt::print(stderr, "{}:{}: broken invariant: {}\n", file, line, condition);
  std::abort();
}

}  // namespace tidings
