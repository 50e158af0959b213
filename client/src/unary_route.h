#pragma once

#include <list>
#include <memory>
#include <string>

#include "client/src/connection.h"
#include "client/src/event_loop.h"
#include "client/src/outbox.h"

namespace tidings::inline client_v1 {

// Sends an outbox by plain Publish, which any Pub/Sub server has. A request holds one ordering key,
// and a key has one request out. Only the publisher's thread uses it.
class UnaryRoute {
 public:
  // With `one_at_a_time`, every message waits for those before it, whatever its key.
  UnaryRoute(const Connection& connection, EventLoop& loop, Outbox& outbox, std::string topic,
             Clock::duration timeout, bool one_at_a_time);

  // Sends what it can. Returns when to call it again, if no event comes sooner.
  Instant Advance(Instant now);

 private:
  struct Flight {
    Parcel parcel;
    Instant deadline;
    std::unique_ptr<ActiveCall> call;  // Null between tries.
    Instant retry_at;
    Backoff backoff;
    absl::Status last_error;
  };
  using Flights = std::list<Flight>;

  void LaunchWaiting(Instant now);
  bool IsKeyBusy(std::string_view key) const;
  Parcel SplitOffFirstKey(Parcel& parcel) const;
  void OnResult(Flights::iterator flight, const CallResult& result);
  void GiveUp(const absl::Status& status);

  const Connection& connection_;
  EventLoop& loop_;
  Outbox& outbox_;
  const std::string topic_;
  const Clock::duration timeout_;
  const bool one_at_a_time_;
  Flights flights_;  // Oldest first.
};

}  // namespace tidings::inline client_v1
