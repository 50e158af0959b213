#pragma once

namespace tidings::inline client_v1 {

// What a sender has room for, from least to most. A sender that is idle takes anything, and one
// that is busy lets the rest gather until a batch is full.
enum class Appetite { kNothing, kFullBatch, kUrgentBatch, kAnything };

constexpr bool Suits(Appetite appetite, bool is_full, bool is_urgent = false) {
  if (is_full) return appetite >= Appetite::kFullBatch;
  return appetite >= (is_urgent ? Appetite::kUrgentBatch : Appetite::kAnything);
}

}  // namespace tidings::inline client_v1
