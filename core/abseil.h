// What the daemon, the library and the command all add to Abseil. It needs nothing else, as the
// library must build without the daemon's dependencies.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include <string_view>
#include <utility>

namespace tidings {

// Debian's Abseil has a string_view of its own; later ones use the standard's. These suit both.
inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view FromAbsl(absl::string_view text) { return {text.data(), text.size()}; }

inline std::string_view MessageOf(const absl::Status& status) { return FromAbsl(status.message()); }

}  // namespace tidings

#define TIDINGS_RETURN_IF_ERROR(expression)                              \
  do {                                                                   \
    if (absl::Status status_ = (expression); !status_.ok()) [[unlikely]] \
      return status_;                                                    \
  } while (false)

#define TIDINGS_JOIN_TOKENS(a, b) a##b
#define TIDINGS_JOIN(a, b) TIDINGS_JOIN_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TIDINGS_ASSIGN_OR_RETURN(target, expression)                                          \
  auto TIDINGS_JOIN(result_, __LINE__) = (expression);                                        \
  if (!TIDINGS_JOIN(result_, __LINE__).ok()) return TIDINGS_JOIN(result_, __LINE__).status(); \
  target = *std::move(TIDINGS_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
