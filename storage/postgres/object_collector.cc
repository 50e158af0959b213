#include "storage/postgres/object_collector.h"

#include <spdlog/spdlog.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tidings::pgstore {
namespace {

constexpr std::chrono::seconds kCollectingInterval{1};

// A condemned object can no longer be claimed. If this broker fails, it is soon due again. One of
// another lineage is put off, as it may yet be adopted.
constexpr const char* kCondemn = R"sql(
UPDATE objects SET is_condemned = true, delete_at = now()
  + CASE WHEN lineage = ANY ($2) THEN interval '20 seconds' ELSE interval '1 hour' END
WHERE ctid = ANY (ARRAY(
  SELECT ctid FROM objects WHERE delete_at <= now() AND $1 = (SELECT bucket FROM cluster)
  ORDER BY delete_at LIMIT 32 FOR UPDATE SKIP LOCKED))
RETURNING writer, number, lineage = ANY ($2))sql";

// An upload that was never claimed may land at any time. So its row stays, and it is deleted again
// each time its age has doubled, for a year.
constexpr const char* kNoteDeleted = R"sql(
WITH finished AS (
  DELETE FROM objects WHERE writer = $1 AND number = ANY ($2)
    AND (is_claimed OR created_at < now() - interval '1 year'))
UPDATE objects SET delete_at = now() + greatest(now() - created_at, interval '1 minute')
WHERE writer = $1 AND number = ANY ($2)
  AND NOT (is_claimed OR created_at < now() - interval '1 year'))sql";

constexpr const char* kTakeSparse = R"sql(
WITH taken AS (
  UPDATE objects SET repack_at = now() + interval '1 minute'
  WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM objects WHERE repack_at <= now() AND $1 = (SELECT bucket FROM cluster)
    ORDER BY repack_at LIMIT 4 FOR UPDATE SKIP LOCKED))
  RETURNING writer, number)
SELECT l.* FROM taken t, LATERAL (
  SELECT partition, key, writer, number, start, size, checksum FROM log
  WHERE writer = t.writer AND number = t.number AND start IS NOT NULL OFFSET 0) l
ORDER BY partition, key)sql";

postgres::Parameter BigintArrayOf(const auto& numbers) {
  postgres::Array array = postgres::Array::OfBigint();
  for (const std::int64_t number : numbers) array.Add(number);
  return std::move(array).Finish();
}

}  // namespace

ObjectCollector::ObjectCollector(Database& database, Bucket& bucket)
    : database_(database), bucket_(bucket), link_(database) {
  loop_.RunBy(SteadyNow() + kCollectingInterval);
}

Instant ObjectCollector::Step() {
  bucket_.ResumeUploadsIfAble();
  const absl::StatusOr<bool> deleted = DeleteDue();
  const absl::StatusOr<bool> repacked = deleted.ok() ? RepackSparse() : deleted;
  if (!repacked.ok() && !is_failing_ && database_.health().ok())
    spdlog::warn("Cannot reclaim objects for now: {}", MessageOf(repacked.status()));
  const bool has_worked = repacked.ok() && (*deleted || *repacked);
  if (has_worked || !repacked.ok()) is_failing_ = !has_worked;
  return has_worked ? SteadyNow() : SteadyNow() + kCollectingInterval;
}

absl::Status ObjectCollector::KeepLineages() {
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows own, link_.Call("SELECT keep_lineages($1, NULL)",
                                                                {BigintArrayOf(lineages_)}));
  for (int row = 0; row < own.size(); ++row) lineages_.insert(own.Integer(row, 0));
  return absl::OkStatus();
}

absl::StatusOr<bool> ObjectCollector::DeleteDue() {
  TIDINGS_RETURN_IF_ERROR(KeepLineages());
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows due,
                           link_.Call(kCondemn, {bucket_.url().name, BigintArrayOf(lineages_)}));
  std::map<std::int64_t, std::vector<std::int64_t>> deleted;
  absl::Status status;
  for (int row = 0; row < due.size() && status.ok(); ++row) {
    if (!due.IsTrue(row, 2)) {
      if (std::exchange(has_left_objects_, true)) continue;
      spdlog::warn(
          "Unused objects stay in {}: PostgreSQL was restored or restarted while no broker ran, so "
          "this database may be a copy, whose original needs them. If it is the original, or has "
          "replaced it for good, call adopt_objects() in its schema",
          bucket_.url().name);
      continue;
    }
    const ObjectId object{due.Integer(row, 0), due.Integer(row, 1)};
    status = bucket_.Delete(object);
    if (status.ok()) deleted[object.writer].push_back(object.number);
  }
  for (const auto& [writer, numbers] : deleted)
    status.Update(link_.Call(kNoteDeleted, {writer, BigintArrayOf(numbers)}).status());
  TIDINGS_RETURN_IF_ERROR(status);
  return due.size() > 0;
}

absl::StatusOr<bool> ObjectCollector::RepackSparse() {
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows rows,
                           link_.Call(kTakeSparse, {bucket_.url().name}));
  if (rows.size() == 0) return false;
  std::vector<Extent> extents;
  extents.reserve(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    extents.push_back({{rows.Integer(row, 2), rows.Integer(row, 3)},
                       rows.Integer(row, 4),
                       rows.Integer(row, 5),
                       rows.Integer(row, 6)});
  }
  TIDINGS_ASSIGN_OR_RETURN(const std::vector<Bytes> records, bucket_.Read(extents));
  std::string body;
  for (const Bytes& record : records) body += record.view();
  std::int64_t object = 0;
  if (body.size() >= kSmallestObjectBytes) {
    TIDINGS_ASSIGN_OR_RETURN(object, bucket_.Upload(link_, body));
  }

  postgres::Columns moves("iiiiiib");
  std::int64_t start = 0;
  for (int row = 0; row < rows.size(); ++row) {
    const Extent& old = extents[row];
    moves.AddRow(rows.Integer(row, 0), rows.Integer(row, 1), old.size, old.object.writer,
                 old.object.number, object != 0 ? std::optional(start) : std::nullopt,
                 object == 0 ? std::optional(records[row].view()) : std::nullopt);
    start += old.size;
  }
  postgres::Parameters parameters{bucket_.url().name, database_.writer(), object};
  moves.MoveTo(parameters);
  TIDINGS_RETURN_IF_ERROR(
      link_.Call("SELECT move_records($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)", parameters)
          .status());
  return true;
}

}  // namespace tidings::pgstore
