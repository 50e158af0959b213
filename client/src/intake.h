#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>

#include "client/src/appetite.h"
#include "client/src/publish_batch.h"
#include "tidings/publisher.h"

namespace tidings::inline client_v1 {

// Where the threads that publish meet the one that sends. It gathers messages into batches, applies
// flow control, and refuses what may not follow a failure. Thread-safe.
class Intake {
 public:
  // `wake_sender` is called when there is something that the sender's last Take() wanted.
  Intake(const PublisherOptions& options, std::function<void()> wake_sender);

  // As in Publisher.
  PublishFuture Publish(const Message& message);
  void Publish(const Message& message, PublishCallback done);
  absl::Status Flush();
  void ResumeKey(std::string_view key);
  PublishProgress progress() const;

  // Tells the sender to end once every message has its result.
  void Close();

  // The rest is for the sender.

  // The calling thread is the sender, and so must never wait for room.
  void AdoptSender();
  // The oldest batch, if it suits `appetite`.
  std::shared_ptr<PublishBatch> Take(Appetite appetite);
  // Notes a failure and pauses `keys`. Returns every batch that gathered before the pause.
  std::deque<std::shared_ptr<PublishBatch>> Interrupt(const PublishFailure& failure,
                                                      std::span<const std::string_view> keys);
  // Completes a batch that is resolved, and frees its room. Requires the order of Take().
  void Complete(PublishBatch& batch);
  bool finished() const;

  // What a message fails with that may not follow one that failed with `cause`.
  absl::Status FollowerStatus(const absl::Status& cause) const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Returns the message's index in the newest batch.
  absl::StatusOr<std::uint32_t> Accept(const Message& message, PublishCallback* done, Lock& lock);
  absl::Status AwaitTurn(const Message& message, std::size_t bytes, Lock& lock);
  bool HasRoomFor(std::size_t bytes) const;
  void NoteFailure(const PublishFailure& failure, std::span<const std::string_view> keys);
  bool CanFeed(Appetite appetite) const;
  void UnlockAndWake(Lock& lock);

  const PublisherOptions options_;
  const std::function<void()> wake_sender_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;  // A batch is complete, or a message has failed.
  std::thread::id sender_;
  Appetite unfed_appetite_ = Appetite::kAnything;
  bool closed_ = false;

  std::deque<std::shared_ptr<PublishBatch>> batches_;
  bool newest_is_open_ = false;
  std::size_t last_batch_messages_ = 0;
  std::size_t last_batch_bytes_ = 0;

  std::uint64_t next_position_ = 0;
  std::uint64_t accepted_ = 0;
  std::uint64_t completed_ = 0;
  std::size_t outstanding_messages_ = 0;
  std::size_t outstanding_bytes_ = 0;

  PublishProgress progress_;
  std::optional<PublishFailure> unflushed_failure_;
  std::map<std::string, absl::Status, std::less<>> paused_keys_;  // With the cause.
};

}  // namespace tidings::inline client_v1
