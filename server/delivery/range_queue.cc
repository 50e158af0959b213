#include "server/delivery/range_queue.h"

#include <array>

#include "core/check.h"
#include "core/wire.h"

namespace tidings {

void RangeQueue::Push(SequenceRange range) {
  range.begin = std::max(range.begin, end_);
  if (range.empty()) return;
  if (empty()) {
    front_ = range;
  } else if (front_.end == range.begin) {
    front_.end = range.end;
  } else {
    std::array<char, 2 * wire::kMaxVarintBytes> bytes{};
    char* end =
        wire::WriteVarint(wire::WriteVarint(bytes.data(), range.begin - end_), range.size());
    rest_.insert(rest_.end(), bytes.data(), end);
  }
  end_ = range.end;
}

void RangeQueue::DropBefore(Sequence sequence) {
  while (front_.end <= sequence && rest_offset_ < rest_.size())
    front_ = Decode(front_.end, rest_offset_);
  front_.begin = std::clamp(sequence, front_.begin, front_.end);
  if (rest_offset_ > rest_.size() / 2) {
    rest_.erase(rest_.begin(), rest_.begin() + std::exchange(rest_offset_, 0));
    rest_.shrink_to_fit();
  }
}

void RangeQueue::ForEach(absl::FunctionRef<bool(SequenceRange)> visit) const {
  std::uint32_t offset = rest_offset_;
  SequenceRange run = front_;
  while (!run.empty() && visit(run) && offset < rest_.size()) run = Decode(run.end, offset);
}

SequenceRange RangeQueue::Decode(Sequence previous_end, std::uint32_t& offset) const {
  wire::Reader reader({rest_.data() + offset, rest_.size() - offset});
  std::uint64_t gap = 0;
  std::uint64_t size = 0;
  TIDINGS_CHECK(reader.ReadVarint(gap) && reader.ReadVarint(size));
  offset = static_cast<std::uint32_t>(reader.position() - rest_.data());
  return {previous_end + gap, previous_end + gap + size};
}

}  // namespace tidings
