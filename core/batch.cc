#include "core/batch.h"

#include <xxhash.h>

#include <algorithm>

namespace tidings {

KeyHash HashOfKey(std::string_view ordering_key) {
  if (ordering_key.empty()) return KeyHash::kNone;
  return KeyHash{std::max<std::uint64_t>(1, XXH3_64bits(ordering_key.data(), ordering_key.size()))};
}

PayloadLayout::KeyRun PayloadLayout::KeyRunAt(std::size_t position) const {
  return *std::ranges::partition_point(key_runs,
                                       [&](const KeyRun& run) { return run.end <= position; });
}

void PayloadLayout::Append(const PayloadLayout& other, std::size_t begin, std::size_t end) {
  for (const SchemaStamp stamp : other.schemas) AddSchema(stamp);
  const std::uint32_t shift = bytes() - other.OffsetOf(begin);
  for (std::size_t position = begin; position < end;) {
    const KeyRun run = other.KeyRunAt(position);
    for (; position < std::min<std::size_t>(run.end, end); ++position) {
      ends.push_back(other.ends[position] + shift);
    }
    EndKeyRun(run.key);
  }
}

void PayloadLayout::EndKeyRun(KeyHash key) {
  if (key_runs.empty() || key_runs.back().key != key) key_runs.push_back({0, key});
  key_runs.back().end = static_cast<std::uint32_t>(count());
}

void PayloadLayout::AddSchema(SchemaStamp stamp) {
  if (std::ranges::count(schemas, stamp) == 0) schemas.push_back(stamp);
}

KeyHash BatchIndex::KeyOf(SequenceRange& part) const {
  const PayloadLayout::KeyRun run = layout.KeyRunAt(part.begin - first);
  part.end = std::min(part.end, first + run.end);
  return run.key;
}

}  // namespace tidings
