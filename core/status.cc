#include "core/status.h"

#include <fmt/format.h>

namespace tidings {

std::string Quoted(std::string_view text) {
  constexpr std::size_t kMaxBytes = 400;  // Room for the longest resource name.
  return fmt::format("{:?}{}", text.substr(0, kMaxBytes), text.size() > kMaxBytes ? "..." : "");
}

}  // namespace tidings
