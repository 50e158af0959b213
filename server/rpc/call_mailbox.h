#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "server/rpc/channel.h"

namespace tidings::rpc {

// Carries what becomes of an outgoing call to its listener's strand. What comes together takes one
// post.
class CallMailbox : public std::enable_shared_from_this<CallMailbox> {
 public:
  struct Ending {
    absl::Status status;
    bool may_have_arrived;
  };

  CallMailbox(std::shared_ptr<Strand> strand, OutgoingCall::Listener& listener)
      : strand_(std::move(strand)), listener_(&listener) {}

  // From any thread.
  void Put(Request response);
  void Put(Ending ending);

  // On the listener's strand.
  bool is_listening() const { return listener_ != nullptr; }
  void StopListening() { listener_ = nullptr; }
  std::size_t TakeResponsesHeard() { return std::exchange(responses_heard_, 0); }

 private:
  struct Mail {
    absl::InlinedVector<Request, 1> responses;
    std::optional<Ending> ending;
  };

  void Announce(std::unique_lock<std::mutex> lock);
  void Deliver();

  const std::shared_ptr<Strand> strand_;
  OutgoingCall::Listener* listener_;
  std::size_t responses_heard_ = 0;

  std::mutex mutex_;  // For what follows.
  Mail mail_;
  bool announced_ = false;
};

}  // namespace tidings::rpc
