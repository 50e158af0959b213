#pragma once

#include <optional>
#include <vector>

#include "core/batch.h"
#include "server/delivery/flow_control.h"

namespace tidings {

// The durable part of a topic's log, as far as it is in memory.
class LogView {
 public:
  virtual ~LogView() = default;

  virtual Sequence end() const = 0;

  // Gives nothing if the batch is not in memory. The view's owner then fetches it, and tries again.
  virtual std::optional<Batch> Find(Sequence sequence, Detail detail) = 0;
};

// Consecutive messages of one batch.
struct SelectedRun {
  Batch batch;
  SequenceRange range;
  int failures = 0;              // Of each message, so far.
  KeyHash key = KeyHash::kNone;  // Set only if the subscription is ordered.
};

// Gathers the messages for one response.
class Selection {
 public:
  // It stops at or above either part of `limit`, and stays under 4 MiB unless one message is
  // larger.
  explicit Selection(Amount limit) : limit_(limit) {}

  bool full() const { return full_; }
  Amount amount() const { return amount_; }

  // Adds as much of the start of `run` as fits, and returns that part.
  SequenceRange Add(SelectedRun run);

  std::vector<SelectedRun> TakeRuns() { return std::move(runs_); }

 private:
  const Amount limit_;
  Amount amount_;
  bool full_ = false;
  std::vector<SelectedRun> runs_;
};

}  // namespace tidings
