#include <array>

#include "tests/simulation/model/subscription_model.h"

namespace tidings::simulation {

using enum Maybe;
using enum Standing::Lease;

void SubscriptionModel::OnDelivery(const Receiver& receiver, std::span<const Arrival> arrivals) {
  CheckFlow(receiver, arrivals);
  for (const Arrival& arrival : arrivals) {
    CheckArrival(arrival);
    Standing& standing = standings_[arrival.ticket.message];
    // A call that is yet to be answered has ended its lease, and perhaps those of its batch.
    if (standing.surely_leased()) DoubtLease(arrival.ticket.message);
    standing = {
        .owed = kYes,
        .replayable = standing.replayable,
        .lease = kRunning,
        .lease_id = arrival.ticket.lease,
        .receiver = &receiver,
        .deadline = circumstances_.now + receiver.ack_deadline.value_or(config_.ack_deadline),
        .calls_in_flight = standing.calls_in_flight,
        .fewest_failures = arrival.failures,
        .most_failures = arrival.failures,
        .durable_failures = arrival.failures};
    newest_lease_ = std::max(newest_lease_, arrival.ticket.lease);
  }
  DoubtOverdue();
}

void SubscriptionModel::CheckArrival(const Arrival& arrival) {
  const auto [number, lease] = arrival.ticket;
  const Standing& standing = standings_[number];
  const auto require = [&](bool holds, std::string_view rule, std::string_view but) {
    report_.Require(holds, rule, "{} delivered #{}, {}", name_, number, but);
  };
  require(Matches(log_.messages[number]), "filter", "which does not match");
  require(standing.owed != kNo, "gone for good", "which is not in its backlog");
  require(lease > standing.lease_id && lease > void_through_, "fresh ack ids", "with an old one");
  require(!standing.surely_leased() || MayBeAheadOfAnswers(number), "one lease at a time",
          "whose lease is running");
  require(circumstances_.now >= standing.not_before, "backoff", "before its retry was due");
  require(standing.exhausted != kYes, "dead letters", "which has no attempts left");
  const int most_failures = standing.most_failures + (MayBeAheadOfAnswers(number) ? 1 : 0);
  report_.Require(standing.fewest_failures <= arrival.failures && arrival.failures <= most_failures,
                  "attempt counts", "{} delivered #{} after {} failures, not {} to {}", name_,
                  number, arrival.failures, standing.fewest_failures, most_failures);

  const auto is_skipped = [&](const Standing& earlier) {
    const bool may_be_acked =
        !config_.exactly_once && (earlier.calls_in_flight > 0 || earlier.acked_early);
    return earlier.present() == kYes && earlier.lease_id != lease && !may_be_acked;
  };
  require(!AnyEarlierOfKey(number, is_skipped), "key order", "while an earlier one is unacked");
  for (std::size_t later = number + 1; IsKeyed(number) && later < standings_.size(); ++later) {
    require(!SameKey(number, later) || standings_[later].lease_id < lease, "key order",
            "after a later one that will not follow it again");
  }
}

// A response may pass the byte limit only with its last message.
void SubscriptionModel::CheckFlow(const Receiver& receiver, std::span<const Arrival> arrivals) {
  auto messages = std::ssize(arrivals);
  std::int64_t bytes = 0;
  for (const Arrival& arrival : arrivals.first(arrivals.size() - 1)) {
    bytes += log_.messages[arrival.ticket.message].bytes;
  }
  for (std::size_t number = 0; number < standings_.size(); ++number) {
    const Standing& standing = standings_[number];
    if (standing.receiver == &receiver && standing.surely_leased() &&
        !MayBeAheadOfAnswers(number)) {
      ++messages;
      bytes += log_.messages[number].bytes;
    }
  }
  report_.Require(messages <= receiver.max_messages && bytes < receiver.max_bytes, "flow control",
                  "{} has {} messages and over {} bytes out, with limits of {} and {}", name_,
                  messages, bytes, receiver.max_messages, receiver.max_bytes);
}

void SubscriptionModel::OnCallSent(const LeaseCall& call) {
  for (const Ticket& ticket : call.tickets) ++standings_[ticket.message].calls_in_flight;
}

void SubscriptionModel::OnCallAnswered(const LeaseCall& call, std::span<const Answer> answers) {
  constexpr std::array kWords{"accepted", "invalid", "unordered"};
  if (!attached_) return;
  for (const Ticket& ticket : call.tickets) --standings_[ticket.message].calls_in_flight;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const Ticket ticket = call.tickets[i];
    if (answers[i] != Answer::kUnknown) {
      const Answer expected = ExpectedAnswer(call.action, ticket).value_or(answers[i]);
      report_.Require(answers[i] == expected, "answers to ack ids", "{} says #{} is {}, not {}",
                      name_, ticket.message, kWords.at(static_cast<std::size_t>(answers[i])),
                      kWords.at(static_cast<std::size_t>(expected)));
    }
    if (ticket.lease <= void_through_) continue;
    Standing& standing = standings_[ticket.message];
    if (standing.lease == kVoided && standing.lease_id == ticket.lease &&
        answers[i] != Answer::kUnknown) {
      standing.lease = kNone;  // Its holder knows now.
    } else if (call.action == LeaseAction::kAck) {
      Acknowledge(ticket, answers[i]);
    } else if (standing.lease_id == ticket.lease && standing.lease != kNone) {
      ChangeDeadline(call, ticket, answers[i]);
    }
  }
}

std::optional<Answer> SubscriptionModel::ExpectedAnswer(LeaseAction action, Ticket ticket) const {
  const Standing& standing = standings_[ticket.message];
  if (!config_.exactly_once) return Answer::kAccepted;
  if (ticket.lease <= void_through_) return Answer::kInvalid;
  if (ticket.lease <= perhaps_void_through_) return std::nullopt;
  if (standing.acked_by != 0) {
    return ticket.lease == standing.acked_by ? Answer::kAccepted : Answer::kInvalid;
  }
  if (ticket.lease != standing.lease_id) return Answer::kInvalid;
  if (standing.lease == kDoubtful || ticket.lease == standing.perhaps_acked_by) return std::nullopt;
  if (standing.lease == kNone) return Answer::kInvalid;
  if (action == LeaseAction::kNack || action == LeaseAction::kGiveBack) return Answer::kAccepted;
  if (standing.lease == kVoided) return Answer::kInvalid;
  return action == LeaseAction::kAck && WaitsForItsBatch(ticket.message) ? Answer::kUnordered
                                                                         : Answer::kAccepted;
}

void SubscriptionModel::Acknowledge(Ticket ticket, Answer answer) {
  const std::size_t number = ticket.message;
  Standing& standing = standings_[number];
  const bool is_current = ticket.lease == standing.lease_id;
  if (answer == Answer::kUnknown) {
    if (is_current) standing.perhaps_acked_by = ticket.lease;
    return DoubtOwed(number);
  }
  if (answer != Answer::kAccepted) return;
  if (config_.exactly_once) {
    standing.acked_by = ticket.lease;
    return Settle(number);
  }
  if (ticket.lease <= perhaps_void_through_) return DoubtOwed(number);
  if (!IsKeyed(number)) return Settle(number);

  if (is_current && standing.lease == kRunning) {
    if (!WaitsForItsBatch(number)) return Settle(number);
    standing.lease = kNone;
    standing.acked_early = true;
  } else if ((is_current && standing.lease == kDoubtful) ||
             !AnyEarlierOfKey(number, [](auto& earlier) { return earlier.present() == kYes; })) {
    DoubtOwed(number);  // A late ack counts only at the head of its key.
  }
}

void SubscriptionModel::ChangeDeadline(const LeaseCall& call, Ticket ticket, Answer answer) {
  const std::size_t number = ticket.message;
  Standing& standing = standings_[number];
  // With nothing to store, its answer can overtake that of an earlier ack.
  const bool may_overtake = config_.max_attempts == 0 && MayBeAheadOfAnswers(number);
  if (answer == Answer::kUnknown || standing.lease == kDoubtful || may_overtake) {
    DoubtLease(number);
  } else if (call.action == LeaseAction::kExtend) {
    standing.deadline = circumstances_.now + call.extension;
  } else if (call.action == LeaseAction::kGiveBack) {
    standing.lease = kNone;
  } else {
    Fail(number, circumstances_.now);
    standing.durable_failures = standing.fewest_failures;
  }
}

void SubscriptionModel::ExpireLeases() {
  std::vector<std::pair<WallTime, std::size_t>> due;
  for (std::size_t number = 0; number < standings_.size(); ++number) {
    const Standing& standing = standings_[number];
    if (standing.lease != kNone && standing.deadline <= circumstances_.now) {
      due.emplace_back(standing.deadline, number);
    }
  }
  std::ranges::sort(due);
  for (const auto& [deadline, number] : due) {
    if (standings_[number].lease == kRunning) Fail(number, deadline);
    standings_[number].lease = kNone;
  }
}

void SubscriptionModel::Fail(std::size_t number, WallTime time) {
  Standing& standing = standings_[number];
  standing.lease = kNone;
  standing.most_failures = ++standing.fewest_failures;
  standing.ready_by = time + BackoffAfter(standing.fewest_failures);
  NoteIfExhausted(number, config_.max_attempts);
  if (standing.exhausted == kNo) {
    standing.not_before = standing.ready_by;
  } else if (circumstances_.dead_letter_topic_works) {
    standing.exhausted = kYes;
  }
  for (const std::size_t later : LaterInBatch(number)) {
    Standing& voided = standings_[later];
    voided.acked_early = false;
    if (voided.lease == kRunning) voided.lease = config_.exactly_once ? kVoided : kNone;
  }
}

void SubscriptionModel::Settle(std::size_t number) {
  Standing& standing = standings_[number];
  standing.owed = standing.exhausted = kNo;
  standing.lease = kNone;
  standing.acked_early = false;
  for (const std::size_t later : LaterInBatch(number)) {
    if (standings_[later].acked_early && !WaitsForItsBatch(later)) return Settle(later);
  }
}

// The lease may have been ended, failed or extended, which bears on the rest of its batch too.
void SubscriptionModel::DoubtLease(std::size_t number) {
  std::vector<std::size_t> affected = LaterInBatch(number);
  affected.push_back(number);
  for (const std::size_t each : affected) {
    Standing& standing = standings_[each];
    if (std::exchange(standing.acked_early, false)) standing.owed = Unsure(standing.owed);
    if (standing.owed == kNo) continue;
    if (std::exchange(standing.lease, kDoubtful) == kRunning) ++standing.most_failures;
    standing.deadline = circumstances_.now + kLongestWait;
    standing.not_before = {};
    standing.ready_by = standing.deadline + kLongestWait;
    standing.exhausted = Unsure(standing.exhausted);
    NoteIfExhausted(each, config_.max_attempts);
  }
}

void SubscriptionModel::DoubtOwed(std::size_t number) {
  if (standings_[number].owed == kNo) return;
  standings_[number].owed = kPerhaps;
  DoubtLease(number);
}

void SubscriptionModel::NoteIfExhausted(std::size_t number, int max_attempts) {
  Standing& standing = standings_[number];
  if (max_attempts == 0 || standing.most_failures < max_attempts || standing.surely_leased())
    return;
  standing.exhausted = std::max(standing.exhausted, kPerhaps);
  const CountRange counts{std::max(standing.fewest_failures, max_attempts), standing.most_failures};
  CountRange& known = dead_letter_counts_.try_emplace(number, counts).first->second;
  known = {std::min(known.fewest, counts.fewest), std::max(known.most, counts.most)};
}

bool SubscriptionModel::IsKeyed(std::size_t number) const {
  return config_.ordered && !log_.messages[number].key.empty();
}

bool SubscriptionModel::SameKey(std::size_t a, std::size_t b) const {
  return log_.messages[a].key == log_.messages[b].key;
}

std::vector<std::size_t> SubscriptionModel::LaterInBatch(std::size_t number) const {
  std::vector<std::size_t> batch;
  const std::uint64_t lease = standings_[number].lease_id;
  if (!IsKeyed(number) || lease == 0) return batch;
  for (std::size_t later = number + 1; later < standings_.size(); ++later) {
    if (standings_[later].lease_id == lease && SameKey(number, later)) batch.push_back(later);
  }
  return batch;
}

bool SubscriptionModel::WaitsForItsBatch(std::size_t number) const {
  return AnyEarlierOfKey(number, [&](const Standing& earlier) {
    return earlier.lease_id == standings_[number].lease_id && earlier.owed != kNo;
  });
}

// Without exactly-once, the broker acts on a call before the commit that lets it answer.
bool SubscriptionModel::MayBeAheadOfAnswers(std::size_t number) const {
  const auto has_calls = [](const Standing& standing) { return standing.calls_in_flight > 0; };
  return !config_.exactly_once &&
         (has_calls(standings_[number]) || AnyEarlierOfKey(number, has_calls));
}

Duration SubscriptionModel::BackoffAfter(int failures) const {
  Duration wait = config_.min_backoff;
  for (int failure = 1; failure < failures && wait < config_.max_backoff; ++failure) {
    wait = wait == Duration::zero() ? std::chrono::milliseconds(100) : 2 * wait;
  }
  return std::min(wait, config_.max_backoff);
}

}  // namespace tidings::simulation
