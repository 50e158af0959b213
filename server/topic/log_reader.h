#pragma once

#include <functional>

#include "server/delivery/message_set.h"
#include "server/delivery/selection.h"
#include "server/topic/topic_context.h"

namespace tidings {

// One subscription's view of the log. It fetches what is asked for and not in memory, one read at a
// time. Reads grow while they follow on from each other, and then run ahead of need.
class LogReader final : public LogView {
 public:
  // `on_fetched` says that Find() is worth trying again, or why it is not. A message that `backlog`
  // has and the store lacks is an error.
  LogReader(TopicContext& context, const MessageSet& backlog,
            std::function<void(absl::Status)> on_fetched);

  Sequence end() const override { return context_.log.durable_end(); }
  std::optional<Batch> Find(Sequence sequence, Detail detail) override;

  bool busy() const { return busy_; }

 private:
  void Fetch(Sequence from, Detail detail);
  void OnFetched(Sequence from, Detail detail, const absl::StatusOr<SequenceRange>& fetched);

  TopicContext& context_;
  const MessageSet& backlog_;
  const std::function<void(absl::Status)> on_fetched_;
  bool busy_ = false;
  std::size_t window_bytes_ = 0;
  SequenceRange last_payloads_;
  std::unique_ptr<Timer> pause_after_error_;
  Lifetime lifetime_;
};

}  // namespace tidings
