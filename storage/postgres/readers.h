#pragma once

#include <boost/asio/thread_pool.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "storage/postgres/bucket.h"
#include "storage/postgres/link.h"
#include "storage/store.h"

namespace tidings::pgstore {

// Does the reads of Partition on a few threads. Those that need an object go on in threads of their
// own, so that a slow bucket holds up no others. Thread-safe.
class Readers {
 public:
  using LogCallback = Callback<absl::StatusOr<std::vector<LogRecord>>>;
  using StateCallback = Callback<absl::StatusOr<std::vector<StateEntry>>>;

  // `bucket` may be null.
  Readers(Database& database, Bucket* bucket);

  // Finishes what is waiting.
  ~Readers();

  void ReadLog(PartitionId partition, SequenceRange keys, std::size_t byte_limit, LogCallback done);
  void ReadState(PartitionId partition, KeyRange keys, std::size_t byte_limit, StateCallback done);
  void FindState(PartitionId partition, const std::vector<std::string>& keys, StateCallback done);

 private:
  // Records that are in objects have no parts yet. `extents` has them, in order.
  struct LogRows {
    std::vector<LogRecord> records;
    std::vector<Extent> extents;
  };

  absl::StatusOr<postgres::Rows> Call(const char* statement,
                                      const postgres::Parameters& parameters);
  absl::StatusOr<LogRows> ReadLogRows(const postgres::Parameters& query);
  absl::StatusOr<LogRows> TryReadLogRows(const postgres::Parameters& query);
  absl::StatusOr<std::vector<LogRecord>> Complete(LogRows rows, const postgres::Parameters& query);
  void ReadEntries(const char* statement, postgres::Parameters parameters, StateCallback done);

  Database& database_;
  Bucket* const bucket_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Link>> idle_links_;
  boost::asio::thread_pool row_threads_;
  std::optional<boost::asio::thread_pool> object_threads_;
};

}  // namespace tidings::pgstore
