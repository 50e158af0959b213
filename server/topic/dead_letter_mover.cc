#include "server/topic/dead_letter_mover.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "server/topic/dead_letter_format.h"

namespace tidings {

DeadLetterMover::DeadLetterMover(TopicContext& context, SubscriptionId id,
                                 const SubscriptionSettings& settings, Ledger& ledger, LogView& log,
                                 std::function<void()> on_ledger_change)
    : context_(context),
      id_(id),
      settings_(settings),
      ledger_(ledger),
      log_(log),
      on_ledger_change_(std::move(on_ledger_change)) {}

void DeadLetterMover::NoteCause(std::span<const AckRun> runs, const FailureCause& cause) {
  // Causes are outside the memory budget, and pile up only while the dead-letter topic is full.
  constexpr std::size_t kMostCauses = 50'000;
  if (!ledger_.policy.counts_attempts() || causes_.run_count() >= kMostCauses) return;
  for (const AckRun& run : runs) {
    ledger_.failure_counts.ForEachIn(run.range, [&](SequenceRange part, int failures) {
      if (failures >= ledger_.policy.max_attempts) causes_.Set(part, cause);
    });
  }
}

void DeadLetterMover::Run() {
  if (!busy_ && ledger_.dead_letters.empty()) causes_.Erase({Sequence{}, kEndOfTime});
  if (busy_ || ledger_.dead_letters.empty() || context_.custody.stopped()) return turn_.Pass();
  ByteBudget& budget = context_.services.memory.deliveries;
  if (!turn_.IsDue(budget)) return;
  std::vector<SelectedRun> runs =
      TakeDeadLetters(ledger_, log_, {.messages = move_limit_, .bytes = 1 << 20});
  if (runs.empty()) {  // The turn is kept through a read.
    if (ledger_.dead_letters.empty()) turn_.Pass();
    return;
  }
  busy_ = true;
  Publication publication = AsDeadLetters(runs, id_, settings_.name, causes_);
  publication.inherited_key = context_.custody.KeyForCopies();
  for (SelectedRun& run : runs) run.batch = {};
  Reservation memory = turn_.Take(budget, publication.payload.size());
  // Without a policy any more, the topic's name is empty and the messages go back to delivery.
  context_.services.publish(
      settings_.dead_letter_topic, std::move(publication),
      OnStrand(context_.strand,
               lifetime_.Guard([this, runs = std::move(runs), memory = std::move(memory),
                                generation = ledger_.generation](
                                   const absl::StatusOr<std::vector<MessageId>>& ids) {
                 OnPublished(runs, generation, ids);
               })));
}

void DeadLetterMover::OnPublished(const std::vector<SelectedRun>& runs, int generation,
                                  const absl::StatusOr<std::vector<MessageId>>& ids) {
  busy_ = false;
  if (generation != ledger_.generation) return on_ledger_change_();

  // A topic that is missing, or whose schema refuses them, is no passing fault, as a full disk is.
  if (!ids.ok() && !absl::IsNotFound(ids.status()) && !absl::IsInvalidArgument(ids.status())) {
    for (const auto& run : std::views::reverse(runs)) {
      ledger_.dead_letters.push_front(run.range);
      ledger_.outcomes.NoteRefusedDeadLetters(run.range, ids.status().code());
    }
    busy_ = true;
    pause_after_error_ = context_.strand->MakeTimer([this] {
      busy_ = false;
      Run();
    });
    return pause_after_error_->FireBy(context_.now().instant + std::chrono::seconds(1));
  }

  // One message fails a whole request, so halve it until that one stands alone.
  if (absl::IsInvalidArgument(ids.status())) {
    std::int64_t count = 0;
    for (const SelectedRun& run : runs) count += static_cast<std::int64_t>(run.range.size());
    if (count > 1) {
      move_limit_ = count / 2;
      for (const auto& run : std::views::reverse(runs)) ledger_.dead_letters.push_front(run.range);
      return on_ledger_change_();
    }
  }
  if (ids.ok()) move_limit_ = std::min(2 * move_limit_, kLargestMove);

  std::size_t position = 0;
  const auto was_moved = [&] { return ids.ok() && (*ids)[position] != kNotStored; };
  for (const SelectedRun& run : runs) {
    for (SequenceRange part{run.range.begin, run.range.begin}; part.end < run.range.end;
         part.begin = part.end) {
      const bool moved = was_moved();
      for (; part.end < run.range.end && was_moved() == moved; ++position) ++part.end;
      if (!moved) ledger_.outcomes.NoteRefusedDeadLetters(part, ids.status().code());
      Conclude(run, part, moved);
    }
  }
  on_ledger_change_();
}

void DeadLetterMover::Conclude(const SelectedRun& run, SequenceRange part, bool moved) {
  const bool has_cause = causes_.RunFrom(part.begin).range.begin < part.end;
  causes_.Erase(part);
  if (moved) {
    warned_ = false;
    ledger_.dead_lettered += ledger_.Drop(part);
    return;
  }
  const Backoff backoff = has_cause ? settings_.stuck_letter_backoff : ledger_.policy.backoff;
  ledger_.retries.Push(context_.now().instant + backoff.After(run.failures),
                       {part, run.key != KeyHash::kNone});
  if (ledger_.policy.counts_attempts() && !std::exchange(warned_, true)) {
    spdlog::warn(
        "Dead letters stay on {}: the topic {} is missing, refuses them by its schema or a "
        "transform, or has no subscription or retention that would keep them",
        Quoted(settings_.name), Quoted(settings_.dead_letter_topic));
  }
}

}  // namespace tidings
