#include "server/delivery/selection.h"

#include <algorithm>

namespace tidings {

SequenceRange Selection::Add(SelectedRun run) {
  // Leaves room under a client's 4 MiB for a thousand ack ids, message ids and times.
  constexpr std::int64_t kMaxBytes = 4'000'000;

  const BatchIndex& index = *run.batch.index;
  SequenceRange taken{run.range.begin, run.range.begin};
  if (full_) return taken;
  const auto first =
      index.layout.ends.begin() + static_cast<std::ptrdiff_t>(taken.begin - index.first);
  const auto most = first + std::min(static_cast<std::int64_t>(run.range.size()),
                                     limit_.messages - amount_.messages);
  const std::int64_t shift = amount_.bytes - index.layout.OffsetOf(taken.begin - index.first);
  auto end = std::partition_point(first, most, [&](std::int64_t offset) {
    return offset + shift < std::min(limit_.bytes, kMaxBytes);
  });
  if (end != most) {  // This message reaches a limit.
    full_ = true;
    if (*end + shift <= kMaxBytes || (end == first && runs_.empty())) ++end;
  }
  taken.end = taken.begin + static_cast<std::uint64_t>(end - first);
  if (taken.empty()) return taken;

  amount_.messages += end - first;
  amount_.bytes += index.BytesOf(taken);
  full_ |= amount_.messages >= limit_.messages;
  run.range = taken;
  runs_.push_back(std::move(run));
  return taken;
}

}  // namespace tidings
