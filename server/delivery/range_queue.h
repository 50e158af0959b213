#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <cstdint>

#include "core/sequence.h"

namespace tidings {

// Ascending runs of sequences, at a few bytes each, so that millions can wait behind one key.
class RangeQueue {
 public:
  bool empty() const { return front_.empty(); }
  SequenceRange front() const { return front_; }
  Sequence end() const { return end_; }  // Of the last run pushed.
  std::size_t encoded_bytes() const { return rest_.size(); }

  // Ignores the part of `range` that is before end().
  void Push(SequenceRange range);

  void DropBefore(Sequence sequence);

  // Visits the runs in order while `visit` returns true. It must not change the queue.
  void ForEach(absl::FunctionRef<bool(SequenceRange)> visit) const;

 private:
  SequenceRange Decode(Sequence previous_end, std::uint32_t& offset) const;

  SequenceRange front_;
  Sequence end_{};
  absl::InlinedVector<char, 16> rest_;  // For each later run, its gap and size as varints.
  std::uint32_t rest_offset_ = 0;
};

}  // namespace tidings
