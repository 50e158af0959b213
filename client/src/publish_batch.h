#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tidings/publisher.h"

namespace tidings::inline client_v1 {

// Messages that were published one after another, encoded, and later their results.
//
// The intake fills it and hands it to the publisher's thread, which resolves each message once and
// completes it. Futures, on any thread, use only the last three methods.
class PublishBatch {
 public:
  // Makes room for about as much as the batch before it held.
  PublishBatch(std::uint64_t first_position, std::size_t expected_messages,
               std::size_t expected_bytes);

  // A complete batch of one message that failed.
  static std::shared_ptr<PublishBatch> Refused(absl::Status status);

  // Returns the message's index. `size` is its EncodedSize(), and `done` may be null.
  std::uint32_t Add(const Message& message, std::size_t size, PublishCallback* done);

  std::uint32_t size() const { return static_cast<std::uint32_t>(entries_.size()); }
  std::size_t bytes() const { return entries_.empty() ? 0 : entries_.back().end; }
  std::uint64_t PositionOf(std::uint32_t index) const { return first_position_ + index; }
  std::string_view KeyOf(std::uint32_t index) const;

  // Some of its messages, by rising index, as the fields of a request.
  std::shared_ptr<const std::string> Encode(std::span<const std::uint32_t> members) const;

  // Tidings' ids are numbers, which are spelled out only for whoever asks.
  void ResolveWithNumber(std::uint32_t index, std::uint64_t id);
  void Resolve(std::uint32_t index, absl::StatusOr<MessageId> result);
  bool resolved() const { return resolved_ == entries_.size(); }
  std::uint32_t failures() const { return failures_; }

  // Frees the messages, readies the futures and runs the callbacks. Requires resolved().
  void Complete();

  bool AwaitFor(std::chrono::nanoseconds timeout) const;
  void Await() const;
  absl::StatusOr<MessageId> ResultOf(std::uint32_t index) const;

 private:
  struct Entry {
    std::uint32_t end;  // In `encoded_`.
    std::uint16_t key_bytes;
    bool has_number = false;
    std::uint64_t result = 0;  // The id if it is a number, or else an index of `other_results_`.
  };

  const std::uint64_t first_position_;
  std::shared_ptr<std::string> encoded_;
  std::vector<Entry> entries_;
  std::vector<absl::StatusOr<MessageId>> other_results_;
  std::vector<std::pair<std::uint32_t, PublishCallback>> callbacks_;
  std::uint32_t resolved_ = 0;
  std::uint32_t failures_ = 0;

  mutable std::mutex mutex_;
  mutable std::condition_variable completion_;
  bool complete_ = false;
};

}  // namespace tidings::inline client_v1
