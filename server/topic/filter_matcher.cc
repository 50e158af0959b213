#include "server/topic/filter_matcher.h"

#include <absl/container/btree_map.h>

namespace tidings {

const std::vector<std::uint64_t>& FilterMatcher::Match(std::string_view message) {
  ReadAttributes(message, attributes_);
  matches_.clear();
  members_.filters().Match(attributes_, matches_);
  return matches_;
}

void FilterMatcher::AddToBacklogs(const Batch& batch, std::vector<SubscriptionId>& matched) {
  if (members_.filters().empty()) return;
  absl::btree_map<SubscriptionId, SequenceRange> open_runs;
  const SequenceRange range = batch.index->range();
  for (Sequence sequence = range.begin; sequence < range.end; ++sequence) {
    for (const std::uint64_t id : Match(batch.MessageAt(sequence))) {
      SequenceRange& run =
          open_runs.try_emplace(SubscriptionId{id}, SequenceRange{sequence, sequence})
              .first->second;
      if (run.end != sequence) {
        members_.FindSubscription(SubscriptionId{id})->AddMatches(run);
        run.begin = sequence;
      }
      run.end = sequence + 1;
    }
  }
  for (const auto& [id, run] : open_runs) {
    members_.FindSubscription(id)->AddMatches(run);
    matched.push_back(id);
  }
}

}  // namespace tidings
