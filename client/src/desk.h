#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "client/src/inbox.h"
#include "client/src/lease_book.h"
#include "client/src/settlement.h"
#include "tidings/subscriber.h"

namespace tidings::inline client_v1 {

// Where a subscriber's threads meet: the one that reads the stream, those that run handlers, those
// that settle, and the settler, which tells the broker. One mutex guards the inbox, the leases and
// the settlements. Thread-safe.
class Desk {
 public:
  // `wake_settler` is called when there is something that the settler waits for.
  Desk(const SubscriberOptions& options, std::function<void()> wake_settler);

  // For the reader.

  // Starts handing out, unless a Receive has the desk. `wake_reader` is called, until Close(), when
  // the buffer has room again and at StopHandingOut().
  [[nodiscard]] bool Open(std::function<void()> wake_reader);
  void Buffer(const std::shared_ptr<Arrival>& arrival, Instant now);
  bool WantsMore();
  void StopHandingOut();
  bool stopped() const;
  // Gives back what no handler has seen.
  void GiveBackBuffered();
  void Close();

  // For handlers. These wait, and return nothing after StopHandingOut().

  // `finished_key` is the serial key of the message that this thread had last.
  Leased Next(std::string_view finished_key);
  std::vector<Leased> NextBatch();

  // For whoever holds messages.

  // Keeps the leases of messages that go straight to the caller of Pull().
  void Keep(const std::shared_ptr<Arrival>& arrival, Instant now);
  void Ack(std::span<LeasedMessage* const> messages, const std::shared_ptr<AckOutcome>& outcome);
  // `kind` is kNack or kGiveBack.
  void Return(Settlement::Kind kind, LeasedMessage& message);
  // Returns nothing if the time ran out, or else the first failure of an ack since the last call.
  std::optional<absl::Status> Flush(Instant deadline);

  // For the settler.

  // Queues the renewals that are due. Returns when to call it again, if no wake comes sooner.
  Instant RenewLeases(Instant now);
  std::optional<Settlement> TakeSettlement(const SettlementQueue::Appetites& appetites);
  void Finish(const Settlement& settlement, const Verdict& verdict);

 private:
  using Lock = std::unique_lock<std::mutex>;

  Leased TakeLive(bool hold_key);
  void Retire(LeasedMessage& message);
  void ReturnWithFollowers(Settlement::Kind kind, LeasedMessage& message);
  void ReturnEach(Settlement::Kind kind, const std::vector<Leased>& messages);
  // Unlocks, and wakes whoever the changes concern.
  void Leave(Lock& lock);
  bool ClaimSettlerWake();

  const std::chrono::seconds lease_;
  const std::function<void()> wake_settler_;

  mutable std::mutex mutex_;
  Inbox inbox_;
  LeaseBook leases_;
  SettlementQueue settlements_;

  std::function<void()> wake_reader_;  // Set while a Receive has the desk.
  bool reader_waits_ = false;
  bool stopped_ = false;
  std::condition_variable may_start_;
  bool handlers_need_wake_ = false;

  SettlementQueue::Appetites unfed_appetites_{};
  Instant next_lease_check_ = kNever;
  std::condition_variable settlement_finished_;
  absl::Status unflushed_failure_;
};

}  // namespace tidings::inline client_v1
