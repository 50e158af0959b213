#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/attribute.h"
#include "server/filter/expression.h"

namespace tidings {

// A subscription's filter. It is immutable and cheap to copy, and any thread may use it.
class Filter {
 public:
  // The empty text passes every message. An error is INVALID_ARGUMENT, and gives the line and
  // column of a mistake in the syntax.
  static absl::StatusOr<Filter> Parse(std::string_view text);

  // If a key repeats, its last value counts. Does not allocate.
  bool Matches(std::span<const Attribute> attributes) const {
    return expression().Holds(attributes);
  }

  // Both stay valid while any copy of this filter lives.
  const std::string& text() const { return parsed_->text; }
  const FilterExpression& expression() const { return parsed_->expression; }

 private:
  struct Parsed {
    std::string text;
    FilterExpression expression;
  };

  explicit Filter(Parsed parsed) : parsed_(std::make_shared<const Parsed>(std::move(parsed))) {}

  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace tidings
