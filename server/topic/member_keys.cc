#include "server/topic/member_keys.h"

#include "storage/topic_keys.h"

namespace tidings {

void MemberWriter::operator()(StatePart part, std::uint64_t number,
                              std::optional<std::string> bytes) const {
  commit.state_changes.push_back(
      {topic_keys::Member(id) + static_cast<char>(part) + BigEndian(number), std::move(bytes)});
}

std::map<std::uint64_t, std::vector<SavedChunk>> ChunksByMember(
    std::span<const StateEntry> entries) {
  const std::size_t part_offset = topic_keys::Member(0).size();
  std::map<std::uint64_t, std::vector<SavedChunk>> chunks;
  for (const StateEntry& entry : entries) {
    const std::string_view key = entry.key;
    if (!key.starts_with(topic_keys::kMemberPrefix)) continue;
    chunks[ReadBigEndian(key.substr(1))].push_back(
        {StatePart{key.at(part_offset)}, ReadBigEndian(key.substr(part_offset + 1)), entry.value});
  }
  return chunks;
}

}  // namespace tidings
