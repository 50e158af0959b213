#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "client/src/retry.h"
#include "tidings/message.h"

namespace tidings::inline client_v1 {

struct Arrival;

// One message of an arrival. The desk's mutex guards the flags.
struct LeasedMessage {
  ReceivedMessage message;
  std::string_view ack_id;
  Arrival* arrival = nullptr;
  std::uint32_t bytes = 0;
  bool in_hand = false;  // It counts against the limits of flow control.
  bool settled = false;
  bool lost = false;  // The broker has refused to renew its lease.

  // Empty unless its key is to be handled in order.
  std::string_view serial_key() const;
};

// It shares the ownership of its arrival.
using Leased = std::shared_ptr<LeasedMessage>;

// One response to a pull. Its messages are views of its bytes.
struct Arrival {
  // Takes a PullResponse or a StreamingPullResponse.
  static absl::StatusOr<std::shared_ptr<Arrival>> Decode(std::string response);

  std::string bytes;
  std::vector<LeasedMessage> messages;
  bool exactly_once = false;
  bool ordered = false;

  // The desk's mutex guards the rest.
  int unanswered_receipts = 0;  // No message is handed out until this is 0.
  std::size_t unsettled = 0;
  Instant renew_at;
  Instant abandon_at;
  std::list<std::shared_ptr<Arrival>>::iterator place;  // In the lease book.
};

// An amount of messages, as flow control counts it.
struct Load {
  std::size_t messages = 0;
  std::size_t bytes = 0;

  bool Reaches(const Load& limit) const {
    return messages > 0 && (messages >= limit.messages || bytes >= limit.bytes);
  }
  void Add(const LeasedMessage& message) {
    ++messages;
    bytes += message.bytes;
  }
  void Remove(const LeasedMessage& message) {
    --messages;
    bytes -= message.bytes;
  }
};

inline std::string_view LeasedMessage::serial_key() const {
  return arrival->ordered ? message.ordering_key() : std::string_view();
}

}  // namespace tidings::inline client_v1
