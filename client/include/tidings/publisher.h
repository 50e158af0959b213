#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "tidings/message.h"

namespace tidings::inline client_v1 {

class PublishBatch;
class PublisherCore;

enum class WhenFull {
  kBlock,  // Publish() waits for room.
  kFail,   // The message fails with RESOURCE_EXHAUSTED.
};

struct PublisherOptions {
  // Bounds on the messages that have no result yet. A lone message may exceed them.
  std::size_t max_outstanding_messages = 20'000;
  std::size_t max_outstanding_bytes = 16 << 20;
  WhenFull when_full = WhenFull::kBlock;

  // Bounds on one request. A lone message may exceed the bytes; more than 1,000 messages or 8 MiB
  // count as that much.
  std::size_t max_batch_messages = 1000;
  std::size_t max_batch_bytes = 256 << 10;

  // How long a request is tried, at most 30 minutes. When one is given up, every message that has
  // no result yet fails with it.
  std::chrono::milliseconds timeout = std::chrono::seconds{60};

  // Once a message has failed, fail all later ones for good, so that what is stored has no gap.
  bool stop_at_first_failure = false;
};

// The result of one Publish(), now or later. Cheap to copy, and may outlive its Publisher.
class PublishFuture {
 public:
  bool ready() const;
  // Returns ready() once it is true or the time is up.
  bool wait_for(std::chrono::nanoseconds timeout) const;
  // Waits. An id means that the broker has the message; Tidings has it on disk.
  absl::StatusOr<MessageId> get() const;

 private:
  friend class Intake;
  PublishFuture(std::shared_ptr<const PublishBatch> batch, std::uint32_t index)
      : batch_(std::move(batch)), index_(index) {}

  std::shared_ptr<const PublishBatch> batch_;
  std::uint32_t index_;
};

using PublishCallback = absl::AnyInvocable<void(absl::StatusOr<MessageId>)>;

struct PublishFailure {
  std::uint64_t position = 0;  // How many calls of Publish() came before this message's.
  absl::Status status;
  // No answer came, so the broker may have this message and some that follow it.
  bool maybe_stored = false;
};

struct PublishProgress {
  std::uint64_t published = 0;
  std::uint64_t failed = 0;
  std::optional<PublishFailure> first_failure;  // By position. It is final after Flush().
};

// Sends messages to one topic. A message goes at once if the publisher is idle; otherwise it shares
// a request with those that gather meanwhile.
//
// Requests are retried. Tidings stores a retried message once; another server may store it twice.
// A message that is invalid fails without the others of its request. Any failure pauses the
// message's ordering key, if it has one: later messages of the key fail until ResumeKey().
//
// Thread-safe. The destructor waits for every result.
class Publisher {
 public:
  Publisher(Publisher&&) noexcept;
  Publisher& operator=(Publisher&&) noexcept;
  ~Publisher();

  // Copies the message. The future may be dropped: Flush() also reports failures.
  PublishFuture Publish(const Message& message);

  // Calls `done` once: on the publisher's thread, in the order of publishing, or before returning
  // if the message is refused on the spot. It may publish, and then never blocks. It must not
  // throw, wait for a future of this publisher, or destroy the publisher.
  void Publish(const Message& message, PublishCallback done);

  // Waits until every earlier message has its result and its callback has returned. Returns the
  // earliest failure since the last Flush().
  absl::Status Flush();

  // Accepts messages of a paused key again. Start with the one that failed to keep the order.
  void ResumeKey(std::string_view ordering_key);

  // Counts from the publisher's start.
  PublishProgress progress() const;

 private:
  friend class Client;
  explicit Publisher(std::unique_ptr<PublisherCore> core);

  std::unique_ptr<PublisherCore> core_;
};

}  // namespace tidings::inline client_v1
