#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "client/src/event_loop.h"
#include "client/src/intake.h"
#include "client/src/publish_batch.h"

namespace tidings::inline client_v1 {

// The messages of one request: all of a batch, unless a failure or a key has split it.
struct Parcel {
  std::shared_ptr<PublishBatch> batch;
  std::vector<std::uint32_t> members;  // Rising, and never none.
  bool maybe_stored = false;           // It has been sent, and no answer came.

  std::string_view first_key() const { return batch->KeyOf(members.front()); }
  // A request for `topic` as Publish takes it, to whose head StreamingPublish adds.
  RequestBytes Encode(std::string_view topic) const;
};

// The parcels that wait to be sent, and what a failure does to them. Only the publisher's thread
// uses it. Whoever takes a parcel resolves its messages, or gives it back to one of the methods
// here.
class Outbox {
 public:
  Outbox(Intake& intake, bool stop_at_first_failure)
      : intake_(intake), stop_at_first_failure_(stop_at_first_failure) {}

  // In the order of publishing, as far as order matters.
  std::deque<Parcel>& waiting() { return waiting_; }

  // If no parcel waits, fetches a batch that suits `appetite`. Returns whether one waits now.
  bool Refill(Appetite appetite);

  // The server has refused `parcel`, and no later one that depends on it is out. If the error names
  // one message, that fails and the others wait again. If it names none and `may_bisect`, both
  // halves wait again. Otherwise all fail.
  void Refuse(Parcel parcel, const absl::Status& status, bool may_bisect);

  // Fails these, which are in order, and the waiting messages that may not follow them.
  void Fail(std::span<const Parcel> parcels, const absl::Status& status);
  // Fails these, which are in order, and every message that has gathered.
  void GiveUp(std::vector<Parcel> parcels, const absl::Status& status);

  // Completes the oldest batches, as far as they are resolved.
  void CompleteResolved();

 private:
  void Admit(std::shared_ptr<PublishBatch> batch);
  void PutBack(const Parcel& whole, std::size_t begin, std::size_t end);

  Intake& intake_;
  const bool stop_at_first_failure_;
  std::deque<Parcel> waiting_;
  std::deque<std::shared_ptr<PublishBatch>> incomplete_;
};

}  // namespace tidings::inline client_v1
