#pragma once

namespace tidings::inline client_v1 {

// What a sender has room for. This is how the library batches without a timer: a sender that is
// idle takes anything, and one that is busy lets the rest gather until a batch is full.
enum class Appetite { kNothing, kFullBatch, kAnything };

constexpr bool Suits(Appetite appetite, bool batch_is_full) {
  return appetite == Appetite::kAnything || (appetite == Appetite::kFullBatch && batch_is_full);
}

}  // namespace tidings::inline client_v1
