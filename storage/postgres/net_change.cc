#include "storage/postgres/net_change.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace tidings::pgstore {

std::optional<KeySpan> KeySpan::Of(SequenceRange keys) {
  constexpr std::uint64_t kHighest = std::numeric_limits<std::int64_t>::max();
  if (keys.empty() || ValueOf(keys.begin) > kHighest) return std::nullopt;
  return KeySpan{static_cast<std::int64_t>(keys.begin),
                 static_cast<std::int64_t>(std::min(ValueOf(keys.end) - 1, kHighest))};
}

std::size_t SizeOf(const LogRecord& record) {
  std::size_t size = 0;
  for (const Bytes& part : record.parts) size += part.size();
  return size;
}

void NetChange::Add(Commit commit) {
  if (!commit.catalog_changes.empty()) catalog = std::move(commit.catalog_changes);
  if (commit.erase_partition) {
    *this = {.wipes = true, .ends = true, .catalog = std::move(catalog)};
    return;
  }
  ends = false;
  for (LogRecord& record : commit.log_appends) {
    const std::size_t size = SizeOf(record);
    log[record.key] = {std::move(record.parts), size};
  }
  for (const SequenceRange keys : commit.log_erasures) {
    const std::optional<KeySpan> span = KeySpan::Of(keys);
    if (!span) continue;
    log.erase(log.lower_bound(keys.begin), log.lower_bound(keys.end));
    if (!log_erasures.empty() && log_erasures.back().high == span->low - 1) {
      log_erasures.back().high = span->high;
    } else {
      log_erasures.push_back(*span);
    }
  }
  for (StateChange& change : commit.state_changes)
    state.insert_or_assign(std::move(change.key), std::move(change.value));
  for (KeyRange& keys : commit.state_erasures) {
    if (keys.end <= keys.begin) continue;
    state.erase(state.lower_bound(keys.begin), state.lower_bound(keys.end));
    state_erasures.push_back(std::move(keys));
  }
}

}  // namespace tidings::pgstore
