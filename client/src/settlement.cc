#include "client/src/settlement.h"

#include <utility>

#include "client/src/protocol.h"

namespace tidings::inline client_v1 {
namespace {

// A request may have 512 KiB. This is a few thousand of Tidings' ids.
constexpr std::size_t kFullIdBytes = 128 << 10;

void FailOutcomes(const Settlement& settlement, const Verdict& verdict) {
  for (const auto& [begin, end, outcome] : settlement.watches) {
    AckOutcome& watched = *outcome;
    const auto ids = std::string_view(settlement.ids).substr(begin, end - begin);
    protocol::ForEachBytes(ids, settlement.id_field(), [&](std::string_view id) {
      if (verdict.unanswered.contains(id)) watched.Fail(verdict.error);
      if (verdict.refused.contains(id)) {
        watched.Fail(absl::FailedPreconditionError(
            "the lease had ended before the ack, so the message may be delivered again"));
      }
    });
  }
}

void MarkLost(const Settlement& settlement, const Verdict& verdict) {
  for (const std::shared_ptr<Arrival>& arrival : settlement.renewed) {
    for (LeasedMessage& message : arrival->messages) {
      message.lost |= verdict.refused.contains(message.ack_id) ||
                      (arrival->exactly_once && verdict.unanswered.contains(message.ack_id));
    }
  }
}

}  // namespace

int Settlement::id_field() const {
  return kind == kAck || kind == kGiveBack ? int{protocol::Acknowledge::kAckIds}
                                           : int{protocol::ModifyAckDeadline::kAckIds};
}

void Settlement::BecomeNack() {
  const std::string given_back = std::exchange(ids, {});
  const int field = id_field();
  kind = kNack;
  protocol::ForEachBytes(given_back, field,
                         [&](std::string_view id) { wire::AppendBytesField(ids, id_field(), id); });
}

Settlement& SettlementQueue::Append(Settlement::Kind kind, std::string_view ack_id) {
  std::deque<Settlement>& waiting = waiting_[kind];
  if (waiting.empty() || waiting.back().ids.size() >= kFullIdBytes) {
    waiting.push_back({kind, ++last_number_});
    waiting.back().ids.reserve(last_id_bytes_[kind] + 64);
    unfinished_.insert(last_number_);
  }
  Settlement& open = waiting.back();
  wire::AppendBytesField(open.ids, open.id_field(), ack_id);
  return open;
}

void SettlementQueue::AddAck(const LeasedMessage& message,
                             const std::shared_ptr<AckOutcome>& outcome) {
  Settlement& open = Append(Settlement::kAck, message.ack_id);
  open.load.Add(message);
  open.urgent |= outcome || !message.serial_key().empty() || open.load.Reaches(urgent_load_);
  if (!outcome) return;
  const std::size_t end = open.ids.size();
  const std::size_t begin = end - wire::BytesFieldSize(message.ack_id.size());
  if (open.watches.empty() || open.watches.back().outcome != outcome ||
      open.watches.back().end != begin) {
    open.watches.push_back({begin, end, outcome});
  }
  open.watches.back().end = end;
}

void SettlementQueue::AddRenewal(const std::shared_ptr<Arrival>& arrival, Settlement::Kind kind) {
  for (const LeasedMessage& message : arrival->messages) {
    if (message.settled || message.lost) continue;
    Settlement& open = Append(kind, message.ack_id);
    if (!open.renewed.empty() && open.renewed.back() == arrival) continue;
    open.renewed.push_back(arrival);
    if (kind == Settlement::kReceipt) ++arrival->unanswered_receipts;
  }
}

bool SettlementQueue::CanFeed(std::size_t kind, Appetite appetite) const {
  const std::deque<Settlement>& waiting = waiting_[kind];
  return !waiting.empty() &&
         Suits(appetite, waiting.front().ids.size() >= kFullIdBytes, waiting.front().urgent);
}

bool SettlementQueue::CanFeed(const Appetites& appetites) const {
  for (std::size_t kind = 0; kind < appetites.size(); ++kind) {
    if (CanFeed(kind, appetites[kind])) return true;
  }
  return false;
}

std::optional<Settlement> SettlementQueue::Take(const Appetites& appetites) {
  for (std::size_t kind = 0; kind < appetites.size(); ++kind) {
    if (!CanFeed(kind, appetites[kind])) continue;
    Settlement taken = std::move(waiting_[kind].front());
    waiting_[kind].pop_front();
    last_id_bytes_[kind] = taken.ids.size();
    return taken;
  }
  return std::nullopt;
}

void SettlementQueue::Finish(const Settlement& settlement, const Verdict& verdict) {
  if (!verdict.refused.empty() || !verdict.unanswered.empty()) {
    FailOutcomes(settlement, verdict);
    MarkLost(settlement, verdict);
  }
  if (settlement.kind == Settlement::kReceipt) {
    for (const auto& arrival : settlement.renewed) --arrival->unanswered_receipts;
  }
  unfinished_.erase(settlement.number);
}

}  // namespace tidings::inline client_v1
