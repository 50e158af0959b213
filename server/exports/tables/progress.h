#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "net/postgres/connection.h"
#include "server/topic/consumer.h"

namespace tidings {

// Messages of one run of a delivery.
struct RunPart {
  const SelectedRun* run;
  SequenceRange range;
};

// Names a message by its id and its publish time. Sequences start over after a restore, and two
// brokers may give out the same id, but hardly in the same microsecond.
using MessageMark = std::pair<MessageId, std::int64_t>;

inline MessageMark MarkOf(const SelectedRun& run, Sequence sequence) {
  return {run.batch.index->MessageIdOf(sequence), ToMicros(run.batch.index->publish_time)};
}

// The messages of a subscription that are in its table, but may be delivered again.
//
// Each transaction adds an entry that lists its messages, and a later one erases it once their acks
// are durable. An entry counts only until the next seek. No error here is INVALID_ARGUMENT.
class Progress {
 public:
  // `schema` is SQL.
  Progress(const std::string& schema, SubscriptionId subscription);

  // Start each transaction by taking this lock. That waits out one that a lost connection or a
  // former owner has left behind.
  std::string LockName() const;

  // Has at least those of the delivery's messages that are in the table.
  absl::StatusOr<absl::flat_hash_set<MessageMark>> Read(postgres::Connection& connection,
                                                        const Delivery& delivery) const;

  // Call these before and after the commit of `stored`, which must not be empty.
  absl::Status Record(postgres::Connection& connection, const Delivery& delivery,
                      std::span<const RunPart> stored);
  void OnCommitted(LeaseId lease, std::span<const RunPart> stored);

  void Forget(std::span<const AckRun> acked);

  bool has_written() const { return has_written_; }

  // These erase now what is forgotten, and all of a subscription that is deleted.
  absl::Status EraseForgotten(postgres::Connection& connection);
  absl::Status EraseAll(postgres::Connection& connection) const;

 private:
  struct Unacked {
    std::uint64_t count = 0;
    std::vector<std::int64_t> entries;
  };

  std::string EraseForgottenStatement() const;

  const std::string table_;
  const std::int64_t subscription_;
  std::int64_t next_entry_;
  bool has_written_ = false;
  std::map<LeaseId, Unacked> unacked_;
  std::vector<std::int64_t> forgotten_;
};

}  // namespace tidings
