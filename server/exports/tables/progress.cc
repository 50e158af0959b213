#include "server/exports/tables/progress.h"

#include <absl/random/random.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/wire.h"
#include "server/exports/tables/bookkeeping.h"

namespace tidings {
namespace {

struct IdBounds {
  void Add(const SelectedRun& run, SequenceRange range) {
    first = std::min(first, run.batch.index->MessageIdOf(range.begin));
    last = std::max(last, run.batch.index->MessageIdOf(range.end - 1));
  }

  MessageId first = INT64_MAX;
  MessageId last = 0;
};

// For each part, three varints: its first id and its time, both XOR the last part's, and its size.
std::string EncodeMarks(std::span<const RunPart> parts) {
  std::string bytes;
  MessageMark last;
  for (const RunPart& part : parts) {
    const MessageMark mark = MarkOf(*part.run, part.range.begin);
    std::array<char, 3 * wire::kMaxVarintBytes> room{};
    char* end = wire::WriteVarint(room.data(), mark.first ^ last.first);
    end = wire::WriteVarint(end, static_cast<std::uint64_t>(mark.second ^ last.second));
    bytes.append(room.data(), wire::WriteVarint(end, part.range.size()));
    last = mark;
  }
  return bytes;
}

void DecodeMarks(std::string_view bytes, absl::flat_hash_set<MessageMark>& marks) {
  constexpr int kMaxCountBits = 21;  // More than any delivery has.
  wire::Reader reader(bytes);
  MessageMark last;
  for (std::uint64_t id = 0, time = 0, count = 0; reader.ReadVarint(id) &&
                                                  reader.ReadVarint(time) &&
                                                  reader.ReadVarint(count, kMaxCountBits);) {
    last = {last.first ^ id, last.second ^ static_cast<std::int64_t>(time)};
    for (std::uint64_t i = 0; i < count; ++i) marks.emplace(last.first + i, last.second);
  }
}

std::uint64_t SeekOf(const Delivery& delivery) {
  return static_cast<std::uint64_t>(delivery.first_valid_lease);
}

}  // namespace

// Writers know nothing of each other's entries, so each numbers its own from a random start.
Progress::Progress(const std::string& schema, SubscriptionId subscription)
    : table_(fmt::format("{}.{}", schema, kProgressTable)),
      subscription_(static_cast<std::int64_t>(subscription)),
      next_entry_(absl::Uniform<std::int64_t>(absl::BitGen(), 0, INT64_MAX / 2)) {}

std::string Progress::LockName() const { return fmt::format("subscription {}", subscription_); }

absl::StatusOr<absl::flat_hash_set<MessageMark>> Progress::Read(postgres::Connection& connection,
                                                                const Delivery& delivery) const {
  IdBounds ids;
  for (const SelectedRun& run : delivery.grant.runs) ids.Add(run, run.range);
  const absl::StatusOr<postgres::Rows> rows = connection.Run(fmt::format(
      R"(SELECT encode(messages, 'hex') FROM {}
         WHERE subscription = {} AND seek = {} AND first_id <= {} AND last_id >= {})",
      table_, subscription_, SeekOf(delivery), ids.last, ids.first));
  if (!rows.ok()) return AsFaultOfDestination(rows.status());
  absl::flat_hash_set<MessageMark> marks;
  for (int row = 0; row < rows->size(); ++row)
    DecodeMarks(absl::HexStringToBytes(ToAbsl(rows->Text(row, 0))), marks);
  return marks;
}

absl::Status Progress::Record(postgres::Connection& connection, const Delivery& delivery,
                              std::span<const RunPart> stored) {
  IdBounds ids;
  for (const RunPart& part : stored) ids.Add(*part.run, part.range);
  has_written_ = true;
  const std::string statements = fmt::format(
      R"({}INSERT INTO {} (subscription, entry, seek, first_id, last_id, messages)
         VALUES ({}, {}, {}, {}, {}, '\x{}'))",
      EraseForgottenStatement(), table_, subscription_, next_entry_, SeekOf(delivery), ids.first,
      ids.last, absl::BytesToHexString(EncodeMarks(stored)));
  return AsFaultOfDestination(connection.Run(statements).status());
}

void Progress::OnCommitted(LeaseId lease, std::span<const RunPart> stored) {
  forgotten_.clear();
  Unacked& unacked = unacked_[lease];
  unacked.entries.push_back(next_entry_++);
  for (const RunPart& part : stored) unacked.count += part.range.size();
}

void Progress::Forget(std::span<const AckRun> acked) {
  for (const AckRun& run : acked) {
    const auto found = unacked_.find(run.lease);
    if (found == unacked_.end()) continue;  // An earlier writer stored it.
    Unacked& unacked = found->second;
    unacked.count -= std::min(unacked.count, run.range.size());
    if (unacked.count > 0) continue;
    forgotten_.insert(forgotten_.end(), unacked.entries.begin(), unacked.entries.end());
    unacked_.erase(found);
  }
}

absl::Status Progress::EraseForgotten(postgres::Connection& connection) {
  if (forgotten_.empty()) return absl::OkStatus();
  TIDINGS_RETURN_IF_ERROR(AsFaultOfDestination(connection.Run(EraseForgottenStatement()).status()));
  forgotten_.clear();
  return absl::OkStatus();
}

absl::Status Progress::EraseAll(postgres::Connection& connection) const {
  return AsFaultOfDestination(
      connection.Run(fmt::format("DELETE FROM {} WHERE subscription = {}", table_, subscription_))
          .status());
}

std::string Progress::EraseForgottenStatement() const {
  if (forgotten_.empty()) return "";
  return fmt::format("DELETE FROM {} WHERE subscription = {} AND entry IN ({});", table_,
                     subscription_, fmt::join(forgotten_, ","));
}

}  // namespace tidings
