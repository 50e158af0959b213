#include "server/filter/expression.h"

#include <algorithm>

namespace tidings {

bool FilterExpression::Holds(std::span<const Attribute> attributes) const {
  const auto holds = [&](const FilterExpression& operand) { return operand.Holds(attributes); };
  if (kind == Kind::kAnd) return std::ranges::all_of(operands, holds);
  if (kind == Kind::kOr) return std::ranges::any_of(operands, holds);

  const Attribute* attribute = FindAttribute(attributes, key);
  if (attribute == nullptr) return negated;
  if (kind == Kind::kEquals) return (attribute->value == value) != negated;
  if (kind == Kind::kHasPrefix) return attribute->value.starts_with(value) != negated;
  return !negated;
}

void FilterExpression::Negate() {
  if (kind == Kind::kAnd || kind == Kind::kOr) {
    kind = kind == Kind::kAnd ? Kind::kOr : Kind::kAnd;
    for (FilterExpression& operand : operands) operand.Negate();
  } else {
    negated = !negated;
  }
}

}  // namespace tidings
