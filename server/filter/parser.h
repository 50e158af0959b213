#pragma once

#include <absl/status/statusor.h>

#include <string_view>

#include "server/filter/expression.h"

namespace tidings {

// Parses a filter by this grammar. The caller bounds the text's length, and so the recursion.
//
//   filter  = [ chain ]
//   chain   = term { "AND" term } | term { "OR" term }
//   term    = [ "NOT" | "-" ] operand
//   operand = "(" chain ")"
//           | "attributes" ":" key
//           | "attributes" "." key ( "=" | "!=" ) string
//           | "hasPrefix" "(" "attributes" "." key "," string ")"
absl::StatusOr<FilterExpression> ParseFilterExpression(std::string_view text);

}  // namespace tidings
