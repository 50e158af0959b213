// A message's JSON, for the validators of both schema types.
#pragma once

#include <simdjson.h>

#include <cmath>
#include <concepts>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>

#include "server/schema/misfit.h"

namespace tidings {

using JsonValue = simdjson::dom::element;
using JsonKind = simdjson::dom::element_type;

// Small documents borrow their thread's buffers, so a thread may have only one in use at a time.
// Large ones bring their own and give them back.
class JsonDocument {
 public:
  // Returns false, with the cause in `misfit`, unless the text is strict JSON in UTF-8.
  bool Parse(std::string_view text, Misfit& misfit);

  JsonValue root() const { return root_; }

 private:
  std::unique_ptr<simdjson::dom::parser> own_parser_;
  JsonValue root_;
};

// Records that `value` is of the wrong kind, as in "expected a string, found null".
[[gnu::cold]] bool ExpectedJson(std::string_view wanted, JsonValue value, Misfit& misfit);

template <std::integral Integer>
bool IsWholeIn(double number) {
  // For 64 bits both bounds round to a power of two, as do the numbers just beyond them.
  using Limits = std::numeric_limits<Integer>;
  return number == std::trunc(number) && number > static_cast<double>(Limits::min()) - 1 &&
         number < static_cast<double>(Limits::max()) + 1;
}

// Whether `value` is a number that `Integer` can hold, however written: 100, 100.0 or 1e2.
template <std::integral Integer>
bool IsJsonInteger(JsonValue value) {
  switch (value.type()) {
    case JsonKind::INT64:
      return std::in_range<Integer>(value.get_int64().value_unsafe());
    case JsonKind::UINT64:
      return std::in_range<Integer>(value.get_uint64().value_unsafe());
    case JsonKind::DOUBLE:
      return IsWholeIn<Integer>(value.get_double().value_unsafe());
    default:
      return false;
  }
}

// Records that a value is not among those of `Integer`.
template <std::integral Integer>
bool ExpectedInteger(Misfit& misfit) {
  return misfit.Because("expected a whole number from {} to {}",
                        std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max());
}

}  // namespace tidings
