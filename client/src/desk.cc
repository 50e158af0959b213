#include "client/src/desk.h"

#include <utility>

namespace tidings::inline client_v1 {
namespace {

constexpr std::size_t kMaxHandlerBatch = 1000;
constexpr std::chrono::seconds kLeaseCheckInterval{1};
// Pull leases for the subscription's ack deadline, which is at least this.
constexpr std::chrono::seconds kShortestPullLease{10};

}  // namespace

Desk::Desk(const SubscriberOptions& options, std::function<void()> wake_settler)
    : lease_(options.lease),
      wake_settler_(std::move(wake_settler)),
      inbox_({options.max_outstanding_messages, options.max_outstanding_bytes}),
      leases_(options.lease, options.max_lease),
      settlements_({options.max_outstanding_messages, options.max_outstanding_bytes}) {}

bool Desk::Open(std::function<void()> wake_reader) {
  const Lock lock(mutex_);
  if (wake_reader_) return false;
  wake_reader_ = std::move(wake_reader);
  stopped_ = false;
  return true;
}

void Desk::Buffer(const std::shared_ptr<Arrival>& arrival, Instant now) {
  Lock lock(mutex_);
  leases_.Add(arrival, lease_, now);
  // Its leases may have ended on the way here, and another subscriber may have the messages.
  if (arrival->exactly_once) settlements_.AddRenewal(arrival, Settlement::kReceipt);
  inbox_.Add(arrival);
  handlers_need_wake_ = true;
  Leave(lock);
}

bool Desk::WantsMore() {
  const Lock lock(mutex_);
  reader_waits_ = inbox_.buffer_full();
  return !reader_waits_;
}

void Desk::StopHandingOut() {
  const Lock lock(mutex_);
  stopped_ = true;
  may_start_.notify_all();
  wake_reader_();
}

bool Desk::stopped() const {
  const Lock lock(mutex_);
  return stopped_;
}

void Desk::GiveBackBuffered() {
  Lock lock(mutex_);
  reader_waits_ = false;
  ReturnEach(Settlement::kGiveBack, inbox_.DropAll());
  Leave(lock);
}

void Desk::Close() {
  const Lock lock(mutex_);
  wake_reader_ = nullptr;
}

Leased Desk::Next(std::string_view finished_key) {
  Lock lock(mutex_);
  if (!finished_key.empty()) inbox_.FreeKey(finished_key);
  Leased next;
  while (!stopped_ && !(next = TakeLive(/*hold_key=*/true))) may_start_.wait(lock);
  Leave(lock);
  return next;
}

std::vector<Leased> Desk::NextBatch() {
  std::vector<Leased> batch;
  Lock lock(mutex_);
  while (!stopped_ && batch.size() < kMaxHandlerBatch) {
    if (Leased next = TakeLive(/*hold_key=*/false)) {
      batch.push_back(std::move(next));
    } else if (batch.empty()) {
      may_start_.wait(lock);
    } else {
      break;
    }
  }
  Leave(lock);
  return batch;
}

Leased Desk::TakeLive(bool hold_key) {
  Leased next;
  while ((next = inbox_.Take(hold_key)) && next->lost) {
    ReturnWithFollowers(Settlement::kGiveBack, *next);
    if (hold_key) inbox_.FreeKey(next->serial_key());
    // The caller may wait next, rather than leave.
    if (ClaimSettlerWake()) wake_settler_();
    wake_reader_();
  }
  return next;
}

void Desk::Keep(const std::shared_ptr<Arrival>& arrival, Instant now) {
  Lock lock(mutex_);
  leases_.Add(arrival, kShortestPullLease, now);
  Leave(lock);
}

void Desk::Ack(std::span<LeasedMessage* const> messages,
               const std::shared_ptr<AckOutcome>& outcome) {
  Lock lock(mutex_);
  for (LeasedMessage* message : messages) {
    settlements_.AddAck(*message, outcome);
    Retire(*message);
  }
  Leave(lock);
}

void Desk::Return(Settlement::Kind kind, LeasedMessage& message) {
  Lock lock(mutex_);
  ReturnWithFollowers(kind, message);
  Leave(lock);
}

// The followers go in the same call, where a nack costs them no attempt.
void Desk::ReturnWithFollowers(Settlement::Kind kind, LeasedMessage& message) {
  settlements_.AddReturn(kind, message.ack_id);
  Retire(message);
  if (const std::string_view key = message.serial_key(); !key.empty()) {
    ReturnEach(kind, inbox_.DropKey(key));
  }
}

void Desk::ReturnEach(Settlement::Kind kind, const std::vector<Leased>& messages) {
  for (const Leased& message : messages) {
    settlements_.AddReturn(kind, message->ack_id);
    Retire(*message);
  }
}

void Desk::Retire(LeasedMessage& message) {
  handlers_need_wake_ |= inbox_.hands_full();
  inbox_.Release(message);
  leases_.Settle(message);
}

std::optional<absl::Status> Desk::Flush(Instant deadline) {
  Lock lock(mutex_);
  const auto is_flushed = [this, goal = settlements_.last_number()] {
    return settlements_.IsFinishedThrough(goal);
  };
  if (!settlement_finished_.wait_until(lock, deadline, is_flushed)) return std::nullopt;
  return std::exchange(unflushed_failure_, absl::OkStatus());
}

Instant Desk::RenewLeases(Instant now) {
  const Lock lock(mutex_);
  if (now < next_lease_check_) return next_lease_check_;
  for (const std::shared_ptr<Arrival>& arrival : leases_.TakeDue(now)) {
    settlements_.AddRenewal(arrival, Settlement::kRenewal);
  }
  next_lease_check_ = leases_.empty() ? kNever : now + kLeaseCheckInterval;
  return next_lease_check_;
}

std::optional<Settlement> Desk::TakeSettlement(const SettlementQueue::Appetites& appetites) {
  const Lock lock(mutex_);
  std::optional<Settlement> taken = settlements_.Take(appetites);
  unfed_appetites_ = taken ? SettlementQueue::Appetites{} : appetites;
  return taken;
}

void Desk::Finish(const Settlement& settlement, const Verdict& verdict) {
  Lock lock(mutex_);
  settlements_.Finish(settlement, verdict);
  if (settlement.kind == Settlement::kAck) unflushed_failure_.Update(verdict.error);
  handlers_need_wake_ |= settlement.kind == Settlement::kReceipt;
  settlement_finished_.notify_all();
  Leave(lock);
}

bool Desk::ClaimSettlerWake() {
  const bool needs_clock = next_lease_check_ == kNever && !leases_.empty();
  if (needs_clock) next_lease_check_ = Instant::min();
  if (!needs_clock && !settlements_.CanFeed(unfed_appetites_)) return false;
  unfed_appetites_ = {};
  return true;
}

void Desk::Leave(Lock& lock) {
  if (reader_waits_ && !inbox_.buffer_full()) {
    reader_waits_ = false;
    wake_reader_();  // Under the lock, because the reader's loop goes with its Receive.
  }
  const bool wake_handlers = std::exchange(handlers_need_wake_, false);
  const bool wake_settler = ClaimSettlerWake();
  lock.unlock();
  if (wake_handlers) may_start_.notify_all();
  if (wake_settler) wake_settler_();
}

}  // namespace tidings::inline client_v1
