#include "tests/simulation/model/subscription_model.h"

namespace tidings::simulation {

using enum Maybe;

SubscriptionModel::SubscriptionModel(Circumstances& circumstances, const Log& log, std::string name,
                                     SubscriptionConfig config, bool confirmed)
    : circumstances_(circumstances),
      report_(circumstances.report),
      log_(log),
      name_(std::move(name)),
      config_(std::move(config)),
      standings_(log.messages.size()),
      last_in_use_(circumstances.now) {
  for (std::size_t number = 0; !confirmed && number < standings_.size(); ++number) {
    if (log_.messages[number].stored == kPerhaps) OnPublished(number);
  }
}

bool SubscriptionModel::Matches(const Message& message) const {
  return config_.color.empty() || config_.color == message.color;
}

bool SubscriptionModel::MayHaveExpired() const {
  if (!attached_) return true;  // The model does not follow its updates.
  return config_.idle_limit > Duration::zero() &&
         circumstances_.now >= last_in_use_ + config_.idle_limit;
}

std::optional<std::size_t> SubscriptionModel::FirstOwed() const {
  const auto owed = std::ranges::find(standings_, kYes, &Standing::owed);
  if (owed == standings_.end()) return std::nullopt;
  return owed - standings_.begin();
}

void SubscriptionModel::OnPublished(std::size_t number) {
  const Message& message = log_.messages[number];
  if (!attached_ || !Matches(message)) return;
  standings_[number].owed = message.stored;
  if (config_.retains_acked) standings_[number].replayable = message.stored;
}

void SubscriptionModel::OnUpdate(const SubscriptionConfig& config, bool confirmed) {
  const SubscriptionConfig before = std::exchange(config_, config);
  const bool changes_mode = config.exactly_once != before.exactly_once;
  for (std::size_t number = 0; number < standings_.size(); ++number) {
    Standing& standing = standings_[number];
    if (!config.retains_acked) {
      standing.replayable = kNo;
    } else if (!before.retains_acked) {
      standing.replayable = confirmed ? standing.present() : Unsure(standing.owed);
    }
    if (changes_mode) standing.acked_by = 0;
    if (standing.owed == kNo) continue;
    if (!confirmed) {
      DoubtLease(number);
    } else if (changes_mode && config.ordered) {
      standing.lease = Standing::Lease::kNone;
      standing.acked_early = false;
      standing.not_before = {};
    }
    // An update that came to nothing may have been acted on for a moment.
    NoteIfExhausted(number, confirmed ? config.max_attempts : kFewestAttempts);
  }
  OnDeadLettersDelayed();
  DoubtOverdue();
}

void SubscriptionModel::OnDetachOrDelete() {
  attached_ = false;
  std::ranges::fill(standings_, Standing());
}

void SubscriptionModel::OnSeekToTime(WallTime time, bool confirmed) {
  std::vector<Maybe> backlog(standings_.size(), kNo);
  for (std::size_t number = 0; number < backlog.size(); ++number) {
    const Message& message = log_.messages[number];
    if (message.time < time) continue;
    backlog[number] = std::max({standings_[number].present(), standings_[number].replayable,
                                message.retained, confirmed ? kNo : Unsure(message.stored)});
  }
  OnSeek(backlog, confirmed);
}

void SubscriptionModel::OnSeek(std::span<const Maybe> backlog, bool confirmed) {
  if (!attached_) return;
  perhaps_void_through_ = newest_lease_;
  if (confirmed) void_through_ = newest_lease_;
  may_be_refiltering_ = true;
  for (std::size_t number = 0; number < standings_.size(); ++number) {
    Standing& standing = standings_[number];
    const Maybe owed = Matches(log_.messages[number]) ? backlog[number] : kNo;
    if (confirmed) {
      standing = {.owed = owed,
                  .replayable = standing.replayable,
                  .calls_in_flight = standing.calls_in_flight};
    } else {
      standing.owed = Either(standing.owed, owed);
      standing.acked_by = 0;
      standing.fewest_failures = standing.durable_failures = 0;
      DoubtLease(number);
    }
    if (config_.retains_acked) {
      standing.replayable = std::max(standing.replayable, confirmed ? owed : Unsure(owed));
    }
  }
  DoubtOverdue();
}

std::vector<Maybe> SubscriptionModel::Snapshot() const {
  std::vector<Maybe> held;
  held.reserve(standings_.size());
  for (const Message& message : log_.messages) {
    const bool may_be_unfiltered = may_be_refiltering_ && !Matches(message);
    held.push_back(may_be_unfiltered ? Unsure(message.stored) : standings_[held.size()].present());
  }
  return held;
}

void SubscriptionModel::DoubtOverdue() {
  const WallTime now = circumstances_.now;
  for (std::size_t number = 0; number < standings_.size(); ++number) {
    if (log_.messages[number].time + config_.retention >= now) return;
    Standing& standing = standings_[number];
    standing.replayable = Unsure(standing.replayable);
    const bool topic_protects =
        circumstances_.topic_updates_in_flight == 0 && EndOfBacklogLife(number) >= now;
    if (!topic_protects && (standing.owed == kYes || standing.surely_leased())) DoubtOwed(number);
  }
}

WallTime SubscriptionModel::EndOfBacklogLife(std::size_t number) const {
  return log_.messages[number].time + std::max(config_.retention, log_.retention);
}

}  // namespace tidings::simulation
