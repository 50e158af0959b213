#include "server/filter/filter.h"

#include "core/status.h"
#include "server/filter/parser.h"

namespace tidings {

absl::StatusOr<Filter> Filter::Parse(std::string_view text) {
  constexpr std::size_t kMaxBytes = 256;
  if (text.size() > kMaxBytes) {
    return InvalidArgument("filter has {} bytes; use at most {}", text.size(), kMaxBytes);
  }
  TIDINGS_ASSIGN_OR_RETURN(FilterExpression expression, ParseFilterExpression(text));
  return Filter({.text = std::string(text), .expression = std::move(expression)});
}

}  // namespace tidings
