#include "server/topic/refilter.h"

#include "server/topic/publication.h"

namespace tidings {

bool Refilter(Ledger& ledger, const Filter& filter, LogView& log) {
  constexpr std::uint64_t kMessagesPerTurn = 20'000;
  Holdings& holdings = ledger.holdings;
  const Sequence start = holdings.unfiltered().begin;
  std::vector<Attribute> attributes;
  for (std::uint64_t seen = 0; seen < kMessagesPerTurn;) {
    holdings.MarkFilteredUntil(holdings.backlog().NextFrom(holdings.unfiltered().begin));
    SequenceRange range = holdings.unfiltered().Intersect({Sequence{}, log.end()});
    const std::optional<Batch> batch =
        range.empty() ? std::nullopt : log.Find(range.begin, Detail::kPayload);
    if (!batch) break;

    range = range.Intersect(batch->index->range());
    Sequence misses_from = range.begin;
    for (Sequence sequence = range.begin; sequence < range.end; ++sequence) {
      ReadAttributes(batch->MessageAt(sequence), attributes);
      if (!filter.Matches(attributes)) continue;
      holdings.Remove({misses_from, sequence});
      misses_from = sequence + 1;
    }
    holdings.Remove({misses_from, range.end});
    holdings.MarkFilteredUntil(range.end);
    seen += range.size();
  }
  return holdings.unfiltered().begin != start;
}

}  // namespace tidings
