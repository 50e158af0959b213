#include "client/src/publish_batch.h"

#include "client/src/message_codec.h"
#include "client/src/retry.h"

namespace tidings::inline client_v1 {

PublishBatch::PublishBatch(std::uint64_t first_position, std::size_t expected_messages,
                           std::size_t expected_bytes)
    : first_position_(first_position), encoded_(std::make_shared<std::string>()) {
  encoded_->reserve(expected_bytes);
  entries_.reserve(expected_messages);
}

std::shared_ptr<PublishBatch> PublishBatch::Refused(absl::Status status) {
  auto batch = std::make_shared<PublishBatch>(0, 1, 0);
  batch->entries_.push_back({});
  batch->Resolve(0, std::move(status));
  batch->Complete();
  return batch;
}

std::uint32_t PublishBatch::Add(const Message& message, std::size_t size, PublishCallback* done) {
  const std::uint32_t index = this->size();
  AppendToRequest(message, size, *encoded_);
  entries_.push_back({static_cast<std::uint32_t>(encoded_->size()),
                      static_cast<std::uint16_t>(message.ordering_key.size())});
  if (done != nullptr) {
    if (callbacks_.empty()) callbacks_.reserve(entries_.capacity() - index);
    callbacks_.emplace_back(index, std::move(*done));
  }
  return index;
}

std::string_view PublishBatch::KeyOf(std::uint32_t index) const {
  const Entry& entry = entries_[index];
  return std::string_view(*encoded_).substr(entry.end - entry.key_bytes, entry.key_bytes);
}

std::shared_ptr<const std::string> PublishBatch::Encode(
    std::span<const std::uint32_t> members) const {
  if (members.size() == entries_.size()) return encoded_;
  auto part = std::make_shared<std::string>();
  for (const std::uint32_t index : members) {
    const std::uint32_t begin = index == 0 ? 0 : entries_[index - 1].end;
    part->append(*encoded_, begin, entries_[index].end - begin);
  }
  return part;
}

void PublishBatch::ResolveWithNumber(std::uint32_t index, std::uint64_t id) {
  entries_[index].has_number = true;
  entries_[index].result = id;
  ++resolved_;
}

void PublishBatch::Resolve(std::uint32_t index, absl::StatusOr<MessageId> result) {
  if (!result.ok()) ++failures_;
  entries_[index].result = other_results_.size();
  other_results_.push_back(std::move(result));
  ++resolved_;
}

void PublishBatch::Complete() {
  encoded_.reset();
  {
    const std::lock_guard lock(mutex_);
    complete_ = true;
  }
  completion_.notify_all();
  for (auto& [index, done] : std::exchange(callbacks_, {})) done(ResultOf(index));
}

bool PublishBatch::AwaitFor(std::chrono::nanoseconds timeout) const {
  std::unique_lock lock(mutex_);
  if (complete_ || timeout <= timeout.zero()) return complete_;
  return completion_.wait_until(lock, After(Clock::now(), timeout), [this] { return complete_; });
}

void PublishBatch::Await() const {
  std::unique_lock lock(mutex_);
  completion_.wait(lock, [this] { return complete_; });
}

absl::StatusOr<MessageId> PublishBatch::ResultOf(std::uint32_t index) const {
  const Entry& entry = entries_[index];
  if (entry.has_number) return std::to_string(entry.result);
  return other_results_[entry.result];
}

bool PublishFuture::ready() const { return wait_for({}); }

bool PublishFuture::wait_for(std::chrono::nanoseconds timeout) const {
  return batch_->AwaitFor(timeout);
}

absl::StatusOr<MessageId> PublishFuture::get() const {
  batch_->Await();
  return batch_->ResultOf(index_);
}

}  // namespace tidings::inline client_v1
