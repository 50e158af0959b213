#include "client/src/pull_stream.h"

#include <algorithm>
#include <utility>

#include "client/src/protocol.h"

namespace tidings::inline client_v1 {
namespace {

// Not every server answers pings, so a stream that stays open this long counts as sound too.
constexpr std::chrono::seconds kSoundAfter{5};
constexpr std::chrono::seconds kClosePatience{1};

// On the wire, 0 and what overflows to a negative number mean no limit.
std::uint64_t AsLimit(std::size_t limit) { return std::clamp<std::uint64_t>(limit, 1, INT64_MAX); }

}  // namespace

PullStream::PullStream(const Connection& connection, EventLoop& loop, Desk& desk,
                       const std::string& subscription, const SubscriberOptions& options)
    : connection_(connection), loop_(loop), desk_(desk), options_(options) {
  using protocol::AppendVarintField;
  using protocol::StreamingPull;
  std::string& request = first_request_.head;
  wire::AppendBytesField(request, protocol::kSubscriptionField, subscription);
  AppendVarintField(request, StreamingPull::kAckDeadline, options.lease.count());
  wire::AppendBytesField(request, StreamingPull::kClientId, protocol::RandomId());
  AppendVarintField(request, StreamingPull::kMaxMessages,
                    AsLimit(options.max_outstanding_messages));
  AppendVarintField(request, StreamingPull::kMaxBytes, AsLimit(options.max_outstanding_bytes));
  AppendVarintField(request, StreamingPull::kVersion, 1);  // Asks for answers to pings.
}

absl::Status PullStream::Run() {
  while (fatal_.ok() && !desk_.stopped()) loop_.Poll(Advance(Clock::now()));
  absl::Status result = fatal_;
  desk_.StopHandingOut();
  Close();
  return result;
}

Instant PullStream::Advance(Instant now) {
  if (!stream_) {
    if (now < retry_at_) return retry_at_;
    Open(now);
  }
  const bool reading = desk_.WantsMore();
  stream_->SetReading(reading);
  if (!reading || paused_) {  // Silence says nothing while nobody listens.
    heard_at_ = now;
    pinged_ = false;
  }
  paused_ = !reading;
  return reading ? WatchSilence(now) : kNever;
}

Instant PullStream::WatchSilence(Instant now) {
  const Instant ping_at = After(heard_at_, options_.keepalive);
  if (now < ping_at) return ping_at;
  if (!std::exchange(pinged_, true)) {
    stream_->Write({});
    answer_due_ = now + options_.keepalive / 2;
  }
  if (now < answer_due_) return answer_due_;
  OnEnd(connection_.TimedOut(absl::OkStatus()));
  return now;
}

void PullStream::Open(Instant now) {
  stream_ = loop_.StartStream(
      protocol::StreamingPull::kMethod,
      {.on_response = [this](std::string response) { OnResponse(std::move(response)); },
       .on_end = [this](const absl::Status& status) { OnEnd(status); }});
  stream_->Write(first_request_);
  // A ping, whose answer shows that the stream works even if no message is waiting.
  stream_->Write({});
  opened_at_ = heard_at_ = now;
  pinged_ = false;
}

void PullStream::OnResponse(std::string response) {
  heard_at_ = Clock::now();
  pinged_ = false;
  NoteSound();
  const absl::StatusOr<std::shared_ptr<Arrival>> arrival = Arrival::Decode(std::move(response));
  if (!arrival.ok()) return OnEnd(arrival.status());
  if (!(*arrival)->messages.empty()) desk_.Buffer(*arrival, heard_at_);
}

void PullStream::OnEnd(const absl::Status& status) {
  const Instant now = Clock::now();
  if (stream_->connected() && now - opened_at_ >= kSoundAfter) NoteSound();
  stream_.reset();
  if (!status.ok() && !IsTransient(status)) {
    fatal_ = status;
    return;
  }
  if (!failing_since_) failing_since_ = now;
  const Instant give_up_at =
      options_.reconnect_timeout ? After(*failing_since_, *options_.reconnect_timeout) : kNever;
  if (now >= give_up_at) fatal_ = connection_.TimedOut(status);
  retry_at_ = std::min(now + backoff_.Next(), give_up_at);
}

void PullStream::NoteSound() {
  failing_since_.reset();
  backoff_.Reset();
}

// A cancelled stream would strand the messages that are on their way until their leases end.
// Reading to its end lets them be given back.
void PullStream::Close() {
  if (stream_) {
    stream_->CloseWrites();
    stream_->SetReading(true);
  }
  const Instant deadline = Clock::now() + kClosePatience;
  while (stream_ && Clock::now() < deadline) loop_.Poll(deadline);
  stream_.reset();
}

}  // namespace tidings::inline client_v1
