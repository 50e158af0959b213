#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/src/connection.h"
#include "client/src/desk.h"
#include "client/src/event_loop.h"
#include "tidings/subscriber.h"

namespace tidings::inline client_v1 {

// Keeps a StreamingPull open, and puts what it brings on a desk.
class PullStream {
 public:
  // `loop` is the one that the desk wakes.
  PullStream(const Connection& connection, EventLoop& loop, Desk& desk,
             const std::string& subscription, const SubscriberOptions& options);

  // Returns OK once the desk has stopped handing out, or else the error that no reconnect would
  // cure. The stream is closed by then.
  absl::Status Run();

 private:
  Instant Advance(Instant now);
  Instant WatchSilence(Instant now);
  void Open(Instant now);
  void OnResponse(std::string response);
  void OnEnd(const absl::Status& status);
  void NoteSound();
  void Close();

  const Connection& connection_;
  EventLoop& loop_;
  Desk& desk_;
  const SubscriberOptions& options_;
  RequestBytes first_request_;

  std::unique_ptr<ActiveStream> stream_;
  Instant opened_at_;
  Instant heard_at_;
  bool pinged_ = false;
  Instant answer_due_;  // If `pinged_`.
  bool paused_ = false;

  std::optional<Instant> failing_since_;
  Instant retry_at_;
  Backoff backoff_;
  absl::Status fatal_;
};

}  // namespace tidings::inline client_v1
