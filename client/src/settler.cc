#include "client/src/settler.h"

#include <algorithm>
#include <map>
#include <utility>

#include "client/src/protocol.h"

namespace tidings::inline client_v1 {
namespace {

constexpr std::chrono::seconds kErrandPatience{60};
constexpr std::chrono::seconds kTryPatience{10};
// Each call costs the broker a sync, so acks that nobody waits for go at most this often.
constexpr std::chrono::milliseconds kAckLinger{10};
constexpr int kMaxCallsOfOneKind = 8;

// With exactly-once delivery, an error's details list the ids that failed, each with a reason. The
// others took effect.
std::map<std::string_view, std::string_view> FailedIdsIn(std::string_view rpc_status) {
  enum : int { kDetails = 3 };                // Of google.rpc.Status.
  enum : int { kTypeUrl = 1, kInfo = 2 };     // Of google.protobuf.Any.
  enum : int { kReason = 1, kMetadata = 3 };  // Of google.rpc.ErrorInfo.
  std::map<std::string_view, std::string_view> failed;
  protocol::ForEachBytes(rpc_status, kDetails, [&](std::string_view detail) {
    const std::string_view info = protocol::BytesField(detail, kInfo);
    if (!protocol::BytesField(detail, kTypeUrl).ends_with("/google.rpc.ErrorInfo") ||
        protocol::BytesField(info, kReason) != "EXACTLY_ONCE_ACKID_FAILURE") {
      return;
    }
    protocol::ForEachBytes(info, kMetadata, [&](std::string_view entry) {
      failed.emplace(protocol::BytesField(entry, protocol::MapEntry::kKey),
                     protocol::BytesField(entry, protocol::MapEntry::kValue));
    });
  });
  return failed;
}

std::string_view MethodFor(Settlement::Kind kind) {
  if (kind == Settlement::kAck) return protocol::Acknowledge::kMethod;
  if (kind == Settlement::kGiveBack) return protocol::GiveBack::kMethod;
  return protocol::ModifyAckDeadline::kMethod;
}

}  // namespace

Settler::Settler(const Connection& connection, EventLoop& loop, Desk& desk,
                 std::string subscription, std::chrono::seconds lease)
    : connection_(connection),
      loop_(loop),
      desk_(desk),
      subscription_(std::move(subscription)),
      lease_(lease),
      thread_(&Settler::Run, this) {}

Settler::~Settler() {
  stopping_ = true;
  loop_.Wake();
  thread_.join();
}

void Settler::Run() {
  while (!stopping_) {
    const Instant now = Clock::now();
    Instant wake_at = desk_.RenewLeases(now);
    while (std::optional<Settlement> taken = desk_.TakeSettlement(AppetitesAt(now))) {
      Call(errands_.insert(errands_.end(), {std::move(*taken), now + kErrandPatience}), now);
    }
    for (auto errand = errands_.begin(); errand != errands_.end(); ++errand) {
      if (!errand->call && errand->retry_at <= now) Call(errand, now);
      if (!errand->call) wake_at = std::min(wake_at, errand->retry_at);
    }
    if (now < acks_linger_until_) wake_at = std::min(wake_at, acks_linger_until_);
    loop_.Poll(wake_at);
  }
  SettlementQueue::Appetites everything;
  everything.fill(Appetite::kAnything);
  while (std::optional<Settlement> taken = desk_.TakeSettlement(everything)) {
    errands_.push_back({std::move(*taken)});
  }
  while (!errands_.empty())
    End(errands_.begin(), connection_.TimedOut(errands_.front().last_error));
}

// An errand that waits to be retried holds nothing up: it may be waiting for an earlier message's
// ack.
SettlementQueue::Appetites Settler::AppetitesAt(Instant now) const {
  std::array<int, Settlement::kKinds> calls{};
  for (const Errand& errand : errands_) calls[errand.settlement.kind] += errand.call ? 1 : 0;
  SettlementQueue::Appetites appetites;
  std::ranges::transform(calls, appetites.begin(), [](int out) {
    if (out == 0) return Appetite::kAnything;
    return out < kMaxCallsOfOneKind ? Appetite::kFullBatch : Appetite::kNothing;
  });
  if (now < acks_linger_until_) {
    appetites[Settlement::kAck] = std::min(appetites[Settlement::kAck], Appetite::kUrgentBatch);
  }
  return appetites;
}

void Settler::Call(Errands::iterator errand, Instant now) {
  using protocol::ModifyAckDeadline;
  const Settlement::Kind kind = errand->settlement.kind;
  if (kind == Settlement::kAck) acks_linger_until_ = now + kAckLinger;
  RequestBytes request;
  wire::AppendBytesField(request.head, protocol::kSubscriptionField, subscription_);
  if (kind == Settlement::kRenewal || kind == Settlement::kReceipt) {
    protocol::AppendVarintField(request.head, ModifyAckDeadline::kSeconds, lease_.count());
  }
  request.head += errand->pending_ids();
  errand->call =
      loop_.StartCall(MethodFor(kind), request, now + kTryPatience,
                      [this, errand](const CallResult& result) { OnResult(errand, result); });
}

void Settler::OnResult(Errands::iterator errand, const CallResult& result) {
  errand->call.reset();
  if (errand->settlement.kind == Settlement::kGiveBack && absl::IsUnimplemented(result.status)) {
    errand->settlement.BecomeNack();
    return Call(errand, Clock::now());
  }
  bool try_again = IsTransient(result.status);
  if (const auto failed = FailedIdsIn(result.error_details); !failed.empty()) {
    errand->ids_to_retry.clear();
    for (const auto& [id, reason] : failed) {
      if (reason.starts_with("TRANSIENT_")) {
        wire::AppendBytesField(errand->ids_to_retry, errand->settlement.id_field(), id);
      } else {
        errand->verdict.refused.emplace(id);
      }
    }
    if (errand->ids_to_retry.empty()) return End(errand, absl::OkStatus());
    try_again = true;
  }
  errand->last_error = result.status;
  if (!try_again) return End(errand, result.status);
  errand->retry_at = Clock::now() + errand->backoff.Next();
  if (errand->retry_at > errand->deadline) End(errand, result.status);
}

void Settler::End(Errands::iterator errand, const absl::Status& error) {
  Verdict& verdict = errand->verdict;
  verdict.error = error;
  if (!error.ok()) {
    protocol::ForEachBytes(errand->pending_ids(), errand->settlement.id_field(),
                           [&](std::string_view id) { verdict.unanswered.emplace(id); });
  }
  desk_.Finish(errand->settlement, verdict);
  errands_.erase(errand);
}

}  // namespace tidings::inline client_v1
