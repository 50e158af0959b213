// Debian's Abseil has a string_view of its own; later ones use the standard's. These suit both.
#pragma once

#include <absl/status/status.h>
#include <absl/strings/string_view.h>

#include <string_view>

namespace tidings::inline client_v1 {

inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }

inline std::string_view MessageOf(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

}  // namespace tidings::inline client_v1
