#pragma once

#include <algorithm>
#include <cstdint>

namespace tidings {

// A message's place in its topic. A topic numbers its messages from 0, with no gaps.
enum class Sequence : std::uint64_t {};

constexpr std::uint64_t ValueOf(Sequence sequence) { return static_cast<std::uint64_t>(sequence); }
constexpr Sequence operator+(Sequence a, std::uint64_t n) { return Sequence{ValueOf(a) + n}; }
constexpr Sequence operator-(Sequence a, std::uint64_t n) { return Sequence{ValueOf(a) - n}; }
constexpr std::uint64_t operator-(Sequence a, Sequence b) { return ValueOf(a) - ValueOf(b); }
constexpr Sequence& operator++(Sequence& a) { return a = a + 1; }

// Later than any message's.
inline constexpr Sequence kEndOfTime{std::uint64_t{1} << 62};

// The sequences from `begin` up to, but not including, `end`.
struct SequenceRange {
  Sequence begin{};
  Sequence end{};

  constexpr bool empty() const { return end <= begin; }
  constexpr std::uint64_t size() const { return empty() ? 0 : end - begin; }
  constexpr bool Contains(Sequence sequence) const { return begin <= sequence && sequence < end; }
  constexpr SequenceRange Intersect(SequenceRange other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  friend constexpr bool operator==(SequenceRange, SequenceRange) = default;
};

}  // namespace tidings
