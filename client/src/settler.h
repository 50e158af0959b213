#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <memory>
#include <string>
#include <thread>

#include "client/src/connection.h"
#include "client/src/desk.h"
#include "client/src/event_loop.h"

namespace tidings::inline client_v1 {

// The thread that takes a desk's acks, nacks and renewals to the broker, and retries them. It uses
// unary calls, which have answers, and work whether or not a stream is open. It runs no user code.
class Settler {
 public:
  // `loop` is the one that the desk wakes.
  Settler(const Connection& connection, EventLoop& loop, Desk& desk, std::string subscription,
          std::chrono::seconds lease);
  // Gives up whatever is unfinished.
  ~Settler();

 private:
  struct Errand {
    Settlement settlement;
    Instant deadline;
    std::string ids_to_retry;          // If only some are left.
    std::unique_ptr<ActiveCall> call;  // Null between tries.
    Instant retry_at;
    Backoff backoff;
    Verdict verdict;
    absl::Status last_error;

    const std::string& pending_ids() const {
      return ids_to_retry.empty() ? settlement.ids : ids_to_retry;
    }
  };
  using Errands = std::list<Errand>;

  void Run();
  SettlementQueue::Appetites AppetitesAt(Instant now) const;
  void Call(Errands::iterator errand, Instant now);
  void OnResult(Errands::iterator errand, const CallResult& result);
  // With an error, the ids that are pending count as unanswered.
  void End(Errands::iterator errand, const absl::Status& error);

  const Connection& connection_;
  EventLoop& loop_;
  Desk& desk_;
  const std::string subscription_;
  const std::chrono::seconds lease_;
  Errands errands_;
  Instant acks_linger_until_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace tidings::inline client_v1
