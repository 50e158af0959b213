#pragma once

#include <functional>

#include "core/budget_turn.h"
#include "server/delivery/picking.h"
#include "server/topic/consumer.h"
#include "server/topic/subscription_settings.h"
#include "server/topic/topic_context.h"

namespace tidings {

// Publishes a subscription's exhausted messages to its dead-letter topic, and acks them only once
// that is confirmed. So a crash in between can duplicate one, but cannot lose it.
class DeadLetterMover {
 public:
  DeadLetterMover(TopicContext& context, SubscriptionId id, const SubscriptionSettings& settings,
                  Ledger& ledger, LogView& log, std::function<void()> on_ledger_change);

  // Starts a move, unless one is under way or nothing waits.
  void Run();

  // Call it after these have failed. Those that have no attempt left get the cause as an attribute.
  void NoteCause(std::span<const AckRun> runs, const FailureCause& cause);

 private:
  static constexpr std::int64_t kLargestMove = 1000;

  void OnPublished(const std::vector<SelectedRun>& runs, int generation,
                   const absl::StatusOr<std::vector<MessageId>>& ids);
  void Conclude(const SelectedRun& run, SequenceRange part, bool moved);

  TopicContext& context_;
  const SubscriptionId id_;
  const SubscriptionSettings& settings_;
  Ledger& ledger_;
  LogView& log_;
  const std::function<void()> on_ledger_change_;
  BudgetTurn turn_{context_.strand, [this] { Run(); }};
  RangeMap<FailureCause> causes_;
  std::int64_t move_limit_ = kLargestMove;  // Less while it looks for a message that is refused.
  bool busy_ = false;
  bool warned_ = false;
  std::unique_ptr<Timer> pause_after_error_;
  Lifetime lifetime_;
};

}  // namespace tidings
