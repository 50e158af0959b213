#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "tests/support/dice.h"

namespace tidings::simulation {

// Dice that choose among things.
class Random : public Dice {
 public:
  using Dice::Dice;

  std::uint64_t Bits() { return Below(UINT64_MAX); }

  template <typename Value>
  Value OneOf(std::initializer_list<Value> values) {
    return Among(values);
  }

  // Requires that there is one.
  auto& Among(auto& values) { return *std::next(std::begin(values), Below(std::size(values))); }

  // Picks by `weight(value)`. Requires that the weights are not all zero.
  auto Weighted(auto& values, auto weight) {
    std::size_t total = 0;
    for (const auto& value : values) total += weight(value);
    auto chosen = std::begin(values);
    for (std::size_t point = Below(total); point >= weight(*chosen); ++chosen) {
      point -= weight(*chosen);
    }
    return chosen;
  }
};

}  // namespace tidings::simulation
