#include "client/src/intake.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <utility>

#include "client/src/message_codec.h"
#include "core/wire.h"

namespace tidings::inline client_v1 {
namespace {

PublisherOptions WithinRequestLimits(PublisherOptions options) {
  options.max_batch_messages = std::min<std::size_t>(options.max_batch_messages, 1000);
  options.max_batch_bytes = std::min<std::size_t>(options.max_batch_bytes, 8 << 20);
  return options;
}

void KeepEarlier(std::optional<PublishFailure>& kept, const PublishFailure& failure) {
  if (!kept || failure.position < kept->position) kept = failure;
}

}  // namespace

Intake::Intake(const PublisherOptions& options, std::function<void()> wake_sender)
    : options_(WithinRequestLimits(options)), wake_sender_(std::move(wake_sender)) {}

PublishFuture Intake::Publish(const Message& message) {
  Lock lock(mutex_);
  const absl::StatusOr<std::uint32_t> index = Accept(message, nullptr, lock);
  if (!index.ok()) {
    UnlockAndWake(lock);
    return {PublishBatch::Refused(index.status()), 0};
  }
  PublishFuture future(batches_.back(), *index);
  UnlockAndWake(lock);
  return future;
}

void Intake::Publish(const Message& message, PublishCallback done) {
  Lock lock(mutex_);
  const absl::StatusOr<std::uint32_t> index = Accept(message, done ? &done : nullptr, lock);
  UnlockAndWake(lock);
  if (!index.ok() && done) done(index.status());
}

absl::StatusOr<std::uint32_t> Intake::Accept(const Message& message, PublishCallback* done,
                                             Lock& lock) {
  const std::size_t size = EncodedSize(message);
  const std::size_t bytes = wire::BytesFieldSize(size);
  if (absl::Status status = AwaitTurn(message, bytes, lock); !status.ok()) {
    const std::string_view key = message.ordering_key;
    NoteFailure({next_position_++, status}, {&key, 1});
    ++progress_.failed;
    newest_is_open_ = false;  // The positions in a batch have no gaps.
    return status;
  }
  if (!newest_is_open_ || batches_.back()->bytes() + bytes > options_.max_batch_bytes) {
    batches_.push_back(std::make_shared<PublishBatch>(
        next_position_, std::min(2 * last_batch_messages_, options_.max_batch_messages),
        std::min(2 * last_batch_bytes_, options_.max_batch_bytes)));
  }
  PublishBatch& batch = *batches_.back();
  const std::uint32_t index = batch.Add(message, size, done);
  newest_is_open_ =
      batch.size() < options_.max_batch_messages && batch.bytes() < options_.max_batch_bytes;
  ++next_position_;
  ++accepted_;
  ++outstanding_messages_;
  outstanding_bytes_ += bytes;
  return index;
}

absl::Status Intake::AwaitTurn(const Message& message, std::size_t bytes, Lock& lock) {
  if (absl::Status status = CheckLimits(message); !status.ok()) return status;
  while (true) {
    if (options_.stop_at_first_failure && progress_.first_failure) {
      return FollowerStatus(progress_.first_failure->status);
    }
    if (const auto paused = paused_keys_.find(message.ordering_key); paused != paused_keys_.end()) {
      return FollowerStatus(paused->second);
    }
    if (HasRoomFor(bytes)) return absl::OkStatus();
    if (options_.when_full == WhenFull::kFail) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the publisher is full, with ", outstanding_messages_, " messages of ",
                       outstanding_bytes_, " bytes outstanding; slow down, or raise its limits"));
    }
    if (std::this_thread::get_id() == sender_) return absl::OkStatus();
    changed_.wait(lock);
  }
}

bool Intake::HasRoomFor(std::size_t bytes) const {
  return outstanding_messages_ == 0 ||
         (outstanding_messages_ < options_.max_outstanding_messages &&
          outstanding_bytes_ + bytes <= options_.max_outstanding_bytes);
}

absl::Status Intake::FollowerStatus(const absl::Status& cause) const {
  return absl::FailedPreconditionError(
      absl::StrCat(options_.stop_at_first_failure
                       ? "the publisher has stopped, because an earlier message failed: "
                       : "the ordering key is paused until ResumeKey(), because a message failed: ",
                   cause.message()));
}

void Intake::NoteFailure(const PublishFailure& failure, std::span<const std::string_view> keys) {
  KeepEarlier(progress_.first_failure, failure);
  KeepEarlier(unflushed_failure_, failure);
  if (!options_.stop_at_first_failure) {
    for (const std::string_view key : keys) {
      if (!key.empty()) paused_keys_.emplace(key, failure.status);
    }
  }
  changed_.notify_all();
}

absl::Status Intake::Flush() {
  Lock lock(mutex_);
  if (std::this_thread::get_id() == sender_) {
    return absl::FailedPreconditionError(
        "a publish callback cannot Flush(): it would wait for itself");
  }
  changed_.wait(lock, [this, goal = accepted_] { return completed_ >= goal; });
  const std::optional<PublishFailure> failure = std::exchange(unflushed_failure_, std::nullopt);
  return failure ? failure->status : absl::OkStatus();
}

void Intake::ResumeKey(std::string_view key) {
  const Lock lock(mutex_);
  paused_keys_.erase(std::string(key));
}

PublishProgress Intake::progress() const {
  const Lock lock(mutex_);
  return progress_;
}

void Intake::Close() {
  {
    const Lock lock(mutex_);
    closed_ = true;
  }
  wake_sender_();
}

void Intake::AdoptSender() {
  const Lock lock(mutex_);
  sender_ = std::this_thread::get_id();
}

std::shared_ptr<PublishBatch> Intake::Take(Appetite appetite) {
  const Lock lock(mutex_);
  if (!CanFeed(appetite)) {
    unfed_appetite_ = appetite;
    return nullptr;
  }
  unfed_appetite_ = Appetite::kNothing;
  std::shared_ptr<PublishBatch> batch = std::move(batches_.front());
  batches_.pop_front();
  newest_is_open_ &= !batches_.empty();
  last_batch_messages_ = batch->size();
  last_batch_bytes_ = batch->bytes();
  return batch;
}

std::deque<std::shared_ptr<PublishBatch>> Intake::Interrupt(
    const PublishFailure& failure, std::span<const std::string_view> keys) {
  const Lock lock(mutex_);
  NoteFailure(failure, keys);
  newest_is_open_ = false;
  return std::exchange(batches_, {});
}

void Intake::Complete(PublishBatch& batch) {
  // Room is freed first, so that whoever learns of a result can publish in its place.
  {
    const Lock lock(mutex_);
    outstanding_messages_ -= batch.size();
    outstanding_bytes_ -= batch.bytes();
    progress_.published += batch.size() - batch.failures();
    progress_.failed += batch.failures();
  }
  batch.Complete();
  {
    const Lock lock(mutex_);
    completed_ += batch.size();
  }
  changed_.notify_all();
}

bool Intake::finished() const {
  const Lock lock(mutex_);
  return closed_ && completed_ == accepted_;
}

bool Intake::CanFeed(Appetite appetite) const {
  return !batches_.empty() && Suits(appetite, batches_.size() > 1 || !newest_is_open_);
}

void Intake::UnlockAndWake(Lock& lock) {
  const bool wake = CanFeed(unfed_appetite_);
  if (wake) unfed_appetite_ = Appetite::kNothing;
  lock.unlock();
  if (wake) wake_sender_();
}

}  // namespace tidings::inline client_v1
