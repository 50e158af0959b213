#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>

#include "client/src/connection.h"
#include "client/src/event_loop.h"
#include "client/src/outbox.h"

namespace tidings::inline client_v1 {

// Sends an outbox by StreamingPublish. Requests are numbered, and one without an answer is sent
// again under its number, so the broker stores it once. Only the publisher's thread uses it.
class StreamRoute {
 public:
  StreamRoute(const Connection& connection, EventLoop& loop, Outbox& outbox, std::string topic,
              Clock::duration timeout);

  // Sends what it can. Returns when to call it again, if no event comes sooner.
  Instant Advance(Instant now);

  // The server has no StreamingPublish. Every parcel is back in the outbox.
  bool unsupported() const { return unsupported_; }

  // Lets the broker forget this producer, if that is safe, and waits briefly for it to hear.
  void SayFarewell();

 private:
  struct Numbered {
    Parcel parcel;
    std::uint64_t sequence;
    Instant deadline;
  };

  Appetite appetite() const;
  void Write(const Numbered& request);
  void OnResponse(std::string_view response);
  void OnEnd(const absl::Status& status);
  void DropStream(bool head_was_refused);
  void PutBackAll();
  std::vector<Parcel> TakeUnanswered();

  const Connection& connection_;
  EventLoop& loop_;
  Outbox& outbox_;
  const std::string topic_;
  const Clock::duration timeout_;
  const std::string producer_id_;

  std::deque<Numbered> unanswered_;
  std::uint64_t last_sequence_ = 0;
  std::unique_ptr<ActiveStream> stream_;
  std::size_t written_ = 0;  // How many of `unanswered_` are on this stream.
  bool probing_ = false;     // After a failure, requests go one at a time until one is answered.
  Instant retry_at_;
  Backoff backoff_;
  absl::Status last_error_;
  bool copies_may_be_astray_ = false;
  bool unsupported_ = false;
};

}  // namespace tidings::inline client_v1
