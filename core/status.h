// Errors are absl::Status values. This header builds and propagates them.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

namespace tidings {

// A user's text, made safe for an error or a log line: in quotes, escaped and cut short.
std::string Quoted(std::string_view text);

// Makes errors of one code from a format string: `InvalidArgument("size is {}", size)`.
template <absl::StatusCode Code>
struct ErrorMaker {
  template <typename... Args>
  absl::Status operator()(fmt::format_string<Args...> format, Args&&... args) const {
    return {Code, fmt::format(format, std::forward<Args>(args)...)};
  }
};

// NOLINTBEGIN(readability-identifier-naming): these are used as functions.
inline constexpr ErrorMaker<absl::StatusCode::kAborted> Aborted;
inline constexpr ErrorMaker<absl::StatusCode::kAlreadyExists> AlreadyExists;
inline constexpr ErrorMaker<absl::StatusCode::kDataLoss> DataLoss;
inline constexpr ErrorMaker<absl::StatusCode::kFailedPrecondition> FailedPrecondition;
inline constexpr ErrorMaker<absl::StatusCode::kInternal> Internal;
inline constexpr ErrorMaker<absl::StatusCode::kInvalidArgument> InvalidArgument;
inline constexpr ErrorMaker<absl::StatusCode::kNotFound> NotFound;
inline constexpr ErrorMaker<absl::StatusCode::kResourceExhausted> ResourceExhausted;
inline constexpr ErrorMaker<absl::StatusCode::kUnavailable> Unavailable;
inline constexpr ErrorMaker<absl::StatusCode::kUnimplemented> Unimplemented;
// NOLINTEND(readability-identifier-naming)

inline std::string_view MessageOf(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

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
