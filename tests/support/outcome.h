// Short ways to state what becomes of a call that can fail.
#pragma once

#include <catch2/catch.hpp>
#include <string>

#include "core/status.h"

namespace tidings {

// "OK", or the code and the message, as in "NOT_FOUND: topic ...".
inline std::string Outcome(const absl::Status& status) { return status.ToString(); }

template <typename Value>
std::string Outcome(const absl::StatusOr<Value>& result) {
  return Outcome(result.status());
}

// Matches the outcome of an error with this code that says `words`.
inline auto IsError(const std::string& code, const std::string& words = "") {
  return Catch::Predicate<std::string>(
      [code, words](const std::string& outcome) {
        return outcome.starts_with(code) && outcome.find(words) != std::string::npos;
      },
      code + ", saying: " + words);
}

inline auto IsInvalid(const std::string& words) { return IsError("INVALID_ARGUMENT", words); }

inline void RequireOk(const absl::Status& status) { REQUIRE(Outcome(status) == "OK"); }

template <typename Value>
Value RequireOk(absl::StatusOr<Value> result) {
  RequireOk(result.status());
  return *std::move(result);
}

}  // namespace tidings
