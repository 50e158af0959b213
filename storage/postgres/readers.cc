#include "storage/postgres/readers.h"

#include <algorithm>
#include <boost/asio/post.hpp>
#include <limits>

#include "storage/postgres/net_change.h"

namespace tidings::pgstore {
namespace {

constexpr int kRowThreads = 3;
constexpr int kObjectThreads = 4;
constexpr int kReadTries = 5;

// A row for each record, or for each of its pieces.
constexpr const char* kReadLog = R"sql(
SELECT l.key, l.size, coalesce(p.data, l.value), l.writer, l.number, l.start, l.checksum
FROM read_log($1, $2, $3, $4) l
  LEFT JOIN LATERAL read_pieces(l.shelf, l.writer, l.number, l.piece_count) p (data) ON true)sql";

enum LogColumn { kLogKey, kLogSize, kLogData, kLogWriter, kLogNumber, kLogStart, kLogChecksum };

constexpr const char* kFindState = R"sql(
SELECT wanted, value FROM unnest($2::bytea[]) wanted,
  LATERAL (SELECT value FROM state WHERE partition = $1 AND key = wanted OFFSET 0) s
WHERE NOT EXISTS (SELECT FROM deferred_erasures
                  WHERE partition = $1 AND wanted >= first_key AND wanted < end_key OFFSET 0))sql";

std::int64_t SignedLimit(std::size_t byte_limit) {
  return std::min<std::size_t>(byte_limit, std::numeric_limits<std::int64_t>::max());
}

}  // namespace

Readers::Readers(Database& database, Bucket* bucket)
    : database_(database), bucket_(bucket), row_threads_(kRowThreads) {
  if (bucket != nullptr) object_threads_.emplace(kObjectThreads);
}

Readers::~Readers() {
  row_threads_.join();
  if (object_threads_) object_threads_->join();
}

void Readers::ReadLog(PartitionId partition, SequenceRange keys, std::size_t byte_limit,
                      LogCallback done) {
  const std::optional<KeySpan> span = KeySpan::Of(keys);
  if (!span) return done(std::vector<LogRecord>());
  const postgres::Parameters query{partition, span->low, span->high, SignedLimit(byte_limit)};
  boost::asio::post(row_threads_, [this, query, done = std::move(done)]() mutable {
    absl::StatusOr<LogRows> rows = ReadLogRows(query);
    if (!rows.ok()) return done(rows.status());
    if (rows->extents.empty()) return done(std::move(rows->records));
    if (bucket_ == nullptr)
      return done(
          Unavailable("the messages are in an object; start this broker with --blob-store"));
    boost::asio::post(*object_threads_,
                      [this, query, rows = *std::move(rows), done = std::move(done)]() mutable {
                        done(Complete(std::move(rows), query));
                      });
  });
}

void Readers::ReadState(PartitionId partition, KeyRange keys, std::size_t byte_limit,
                        StateCallback done) {
  ReadEntries("SELECT key, value FROM read_state($1, $2, $3, $4)",
              {partition, std::move(keys.begin), std::move(keys.end), SignedLimit(byte_limit)},
              std::move(done));
}

void Readers::FindState(PartitionId partition, const std::vector<std::string>& keys,
                        StateCallback done) {
  postgres::Array wanted = postgres::Array::OfBytea();
  for (const std::string& key : keys) wanted.Add(key);
  ReadEntries(kFindState, {partition, std::move(wanted).Finish()}, std::move(done));
}

void Readers::ReadEntries(const char* statement, postgres::Parameters parameters,
                          StateCallback done) {
  boost::asio::post(row_threads_, [this, statement, parameters = std::move(parameters),
                                   done = std::move(done)]() mutable {
    const absl::StatusOr<postgres::Rows> rows = Call(statement, parameters);
    if (!rows.ok()) return done(rows.status());
    std::vector<StateEntry> entries;
    entries.reserve(rows->size());
    for (int row = 0; row < rows->size(); ++row)
      entries.push_back({std::string(rows->Text(row, 0)), std::string(rows->Text(row, 1))});
    done(std::move(entries));
  });
}

absl::StatusOr<postgres::Rows> Readers::Call(const char* statement,
                                             const postgres::Parameters& parameters) {
  std::unique_lock lock(mutex_);
  if (idle_links_.empty()) idle_links_.push_back(std::make_unique<Link>(database_));
  std::unique_ptr<Link> link = std::move(idle_links_.back());
  idle_links_.pop_back();
  lock.unlock();
  absl::StatusOr<postgres::Rows> rows = link->Call(statement, parameters);
  lock.lock();
  idle_links_.push_back(std::move(link));
  return rows;
}

// A shelf may be cleared between a statement's snapshot and its lock, so that pieces seem missing.
absl::StatusOr<Readers::LogRows> Readers::ReadLogRows(const postgres::Parameters& query) {
  absl::StatusOr<LogRows> rows = TryReadLogRows(query);
  for (int tries = 1; absl::IsDataLoss(rows.status()) && tries < kReadTries; ++tries)
    rows = TryReadLogRows(query);
  return rows;
}

absl::StatusOr<Readers::LogRows> Readers::TryReadLogRows(const postgres::Parameters& query) {
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows rows, Call(kReadLog, query));
  LogRows read;
  for (int row = 0; row < rows.size();) {
    const std::int64_t key = rows.Integer(row, kLogKey);
    const std::int64_t size = rows.Integer(row, kLogSize);
    LogRecord& record = read.records.emplace_back(LogRecord{static_cast<Sequence>(key)});
    if (!rows.IsNull(row, kLogStart)) {
      read.extents.push_back({{rows.Integer(row, kLogWriter), rows.Integer(row, kLogNumber)},
                              rows.Integer(row, kLogStart),
                              size,
                              rows.Integer(row, kLogChecksum)});
      ++row;
      continue;
    }
    std::string value;
    value.reserve(size);
    for (; row < rows.size() && rows.Integer(row, kLogKey) == key; ++row)
      value += rows.Text(row, kLogData);
    if (std::ssize(value) != size) return DataLoss("pieces of the log record {} are missing", key);
    record.parts.emplace_back(std::move(value));
  }
  return read;
}

absl::StatusOr<std::vector<LogRecord>> Readers::Complete(LogRows rows,
                                                         const postgres::Parameters& query) {
  absl::StatusOr<std::vector<Bytes>> values = bucket_->Read(rows.extents);
  // Since the rows were read, their records may have been erased or repacked.
  for (int tries = 1; absl::IsNotFound(values.status()) && tries < kReadTries; ++tries) {
    TIDINGS_ASSIGN_OR_RETURN(rows, ReadLogRows(query));
    values = bucket_->Read(rows.extents);
  }
  if (absl::IsDataLoss(values.status())) return values.status();
  // A store that is starting may deny an object that it has.
  if (!values.ok()) return Unavailable("cannot read messages: {}", MessageOf(values.status()));
  for (auto value = values->begin(); LogRecord & record : rows.records) {
    if (record.parts.empty()) record.parts.push_back(std::move(*value++));
  }
  return std::move(rows.records);
}

}  // namespace tidings::pgstore
