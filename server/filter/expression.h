#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/attribute.h"

namespace tidings {

// A filter as a tree. Only its leaves, the tests of one attribute, can be negated.
struct FilterExpression {
  enum class Kind { kAnd, kOr, kHasKey, kEquals, kHasPrefix };

  bool Holds(std::span<const Attribute> attributes) const;

  // Turns this into its opposite, by De Morgan's laws.
  void Negate();

  Kind kind = Kind::kAnd;  // With no operands, an AND always holds.
  std::vector<FilterExpression> operands;

  // For leaves.
  std::string key;
  std::string value;
  bool negated = false;
};

}  // namespace tidings
