#include "storage/postgres/group_write.h"

#include <algorithm>
#include <span>

#include "storage/roster.h"

namespace tidings::pgstore {
namespace {

using postgres::AppendBigintField;
using postgres::AppendBinary;
using postgres::Columns;

// With its header and key, a piece fills a page of 8 KiB.
constexpr std::size_t kPieceBytes = 8112;

// For less, the two more round trips of a COPY cost more than they save.
constexpr std::size_t kSmallestCopyBytes = 64 << 10;

constexpr const char* kWriteGroup = R"sql(
SELECT * FROM write_group($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16,
  $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32, $33, $34))sql";

enum GroupColumn { kRefusedPartition, kContestedChange, kNewEpoch, kGrowth };

absl::Status CopyPieces(postgres::Connection& connection, std::int64_t writer, std::int64_t shelf,
                        const std::vector<NetChange::Record*>& records) {
  constexpr std::size_t kSendBytes = 120 << 10;
  constexpr std::string_view kHeader("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", 19);
  constexpr int kFields = 3;
  // A volatile condition makes the server store each row as it comes. It would otherwise gather a
  // thousand, in memory that it maps afresh each time.
  TIDINGS_RETURN_IF_ERROR(connection.BeginCopy(
      fmt::format("BEGIN; COPY {} FROM STDIN (FORMAT binary) WHERE random() >= 0",
                  shelf == 0 ? "pieces" : fmt::format("shelf_{}", shelf))));
  std::string out(kHeader);
  out.reserve(kSendBytes + 2 * kPieceBytes);
  for (const NetChange::Record* record : records) {
    if (!record->number) continue;
    auto part = record->parts.begin();
    std::string_view rest = part->view();
    for (std::int64_t piece = 0; piece < *record->piece_count; ++piece) {
      std::size_t missing = std::min(kPieceBytes, record->size - piece * kPieceBytes);
      AppendBinary<std::int16_t>(out, kFields);
      AppendBigintField(out, writer);
      AppendBigintField(out, *record->number + piece);
      AppendBinary<std::int32_t>(out, missing);
      while (missing > 0) {
        if (rest.empty()) rest = (++part)->view();
        const std::string_view taken = rest.substr(0, missing);
        out += taken;
        rest.remove_prefix(taken.size());
        missing -= taken.size();
      }
      if (out.size() < kSendBytes) continue;
      TIDINGS_RETURN_IF_ERROR(connection.Copy(out));
      out.clear();
    }
  }
  AppendBinary<std::int16_t>(out, -1);
  TIDINGS_RETURN_IF_ERROR(connection.Copy(out));
  return connection.EndCopy();
}

}  // namespace

absl::Status Lapsed() {
  return Unavailable("the topic is being moved or loaded again; retry the call");
}

void GroupWrite::Stage() {
  std::vector<NetChange::Record*> records;
  std::size_t bytes = 0;
  for (auto& [id, part] : parts_) {
    for (auto& [key, record] : part.change.log) {
      if (record.size > 0) records.push_back(&record);
      bytes += record.size;
    }
  }
  const bool suits_object =
      bytes >= kSmallestObjectBytes && bucket_ != nullptr && bucket_->takes_uploads();
  if (suits_object && StageInObject(records, bytes)) return;
  if (bytes >= kSmallestCopyBytes) staged_ = StageInPieces(records);
}

bool GroupWrite::needs_tidying() const {
  return shelf_ != 0 || std::ranges::any_of(parts_, [](const auto& entry) {
           const Part& part = entry.second;
           return part.change.wipes || !part.change.log_erasures.empty() || !part.outcome.ok();
         });
}

bool GroupWrite::StageInObject(const std::vector<NetChange::Record*>& records, std::size_t bytes) {
  std::string body;
  body.reserve(bytes);
  for (const NetChange::Record* record : records) {
    for (const Bytes& part : record->parts) body += part.view();
  }
  object_ = bucket_->Upload(link_, body).value_or(0);
  if (object_ == 0) return false;
  for (std::size_t start = 0; NetChange::Record * record : records) {
    record->number = object_;
    record->start = start;
    record->checksum = ChecksumOf(std::string_view(body).substr(start, record->size));
    start += record->size;
  }
  return true;
}

absl::Status GroupWrite::StageInPieces(const std::vector<NetChange::Record*>& records) {
  constexpr std::size_t kLargestInRow = 8000;
  bool has_pieces = false;
  for (NetChange::Record* record : records) {
    if (record->size <= kLargestInRow) continue;
    record->piece_count = (record->size + kPieceBytes - 1) / kPieceBytes;
    record->number = database_.TakeNumbers(*record->piece_count);
    has_pieces = true;
  }
  if (!has_pieces) return absl::OkStatus();
  shelf_ = database_.shelf();
  return link_.Begin([&](postgres::Connection& connection) {
    return CopyPieces(connection, database_.writer(), shelf_, records);
  });
}

postgres::Parameters GroupWrite::Encode() {
  Columns partitions("iiiiiiii");
  Columns catalog("bbi");
  Columns log_erasures("iii");
  Columns log("iiiiiiib");
  Columns state_erasures("ibb");
  Columns state("ibb");
  bool is_revision = false;
  for (auto& [id, part] : parts_) {
    NetChange& change = part.change;
    if (id == kSharedPartition) change.ends = false;  // Its row is what fences other brokers.
    part.concerns_followers =
        part.fence->epoch == Fence::kAbsent || change.ends || !change.catalog.empty();
    is_revision |= part.concerns_followers;
    const std::int32_t first_change = catalog.size() + 1;
    for (const auto& [key, value, version] : change.catalog) catalog.AddRow(key, value, version);
    for (const auto [low, high] : change.log_erasures) log_erasures.AddRow(id, low, high);
    std::size_t bytes = 0;
    for (const auto& [key, record] : change.log) {
      std::optional<std::span<const Bytes>> value;
      if (!record.number) value = record.parts;
      log.AddRow(id, key, record.size, record.number, record.piece_count, record.start,
                 record.checksum, value);
      bytes += record.size;
    }
    for (const auto& [begin, end] : change.state_erasures) state_erasures.AddRow(id, begin, end);
    for (const auto& [key, value] : change.state)
      value ? state.AddRow(id, key, value) : state_erasures.AddRow(id, key, key + '\0');
    partitions.AddRow(id, part.fence->epoch, part.fence->writes, bytes, change.wipes, change.ends,
                      first_change, catalog.size());
  }
  postgres::Parameters parameters{
      database_.owner(),  is_revision, object_ == 0 ? std::string() : bucket_->url().name,
      database_.writer(), object_,     shelf_};
  for (Columns* columns : {&partitions, &catalog, &log_erasures, &log, &state_erasures, &state})
    columns->MoveTo(parameters);
  return parameters;
}

absl::StatusOr<postgres::Rows> GroupWrite::Send() {
  TIDINGS_RETURN_IF_ERROR(staged_);
  return link_.Call(kWriteGroup, Encode());
}

std::int64_t GroupWrite::Apply() {
  if (parts_.empty()) return 0;
  const absl::StatusOr<postgres::Rows> rows = Send();
  if (!rows.ok()) {
    if (rows.status() != OutOfService()) database_.NoteFault(rows.status()).IgnoreError();
    for (auto& [id, part] : parts_) part.outcome = rows.status();
    return 0;
  }
  database_.NoteCommit();
  const int totals = rows->size() - 1;
  for (int row = 0; row < totals; ++row) {
    Part& part = parts_.at(static_cast<PartitionId>(rows->Integer(row, kRefusedPartition)));
    part.outcome =
        rows->IsNull(row, kContestedChange)
            ? Lapsed()
            : Aborted("{} was changed by another call; retry",
                      Quoted(part.change.catalog.at(rows->Integer(row, kContestedChange)).key));
  }
  for (auto& [id, part] : parts_) {
    if (!part.outcome.ok()) continue;
    if (part.change.ends) {
      *part.fence = {};
    } else if (part.fence->epoch == Fence::kAbsent) {
      *part.fence = {.epoch = rows->Integer(totals, kNewEpoch)};
    } else {
      ++part.fence->writes;
    }
  }
  return rows->Integer(totals, kGrowth);
}

}  // namespace tidings::pgstore
