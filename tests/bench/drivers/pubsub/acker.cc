#include "tests/bench/drivers/pubsub/acker.h"

#include <utility>

#include "tests/bench/drivers/pubsub/protocol.h"
#include "tests/bench/drivers/pubsub/resources.h"
#include "tests/bench/drivers/pubsub/wire.h"

namespace tidings::bench::pubsub {
namespace {

// Pub/Sub refuses ack requests over 512 KiB.
constexpr std::size_t kFullRequestBytes = 500'000;
// Thousands of subscriptions can come due together.
constexpr std::uint64_t kMaxUnansweredCalls = 512;

}  // namespace

void AckSchedule::Advance(bool received_all) {
  while (!reminders_.empty() && unanswered_ < kMaxUnansweredCalls) {
    const Reminder reminder = reminders_.front();
    if (received_all) {
      reminder.acker->Flush();
    } else if (reminder.due <= Clock::now()) {
      reminder.acker->FlushIfDue();
    } else {
      return;
    }
    reminders_.pop_front();
  }
}

Acker::Acker(const Options& options, const Features& features, std::string subscription_path,
             Channel& channel, AckSchedule& schedule)
    : features_(features),
      subscription_path_(std::move(subscription_path)),
      channel_(channel),
      schedule_(schedule),
      most_held_(features.shuffle_acks ? options.window / 2 : 0),
      pending_(options) {}

void Acker::Add(std::string_view ack_id) {
  if (most_held_ == 0) {
    Queue(ack_id);
  } else if (held_.size() < most_held_) {
    held_.emplace_back(ack_id);
  } else {
    std::string& chosen = held_[random_() % held_.size()];
    Queue(chosen);
    chosen = ack_id;
  }
}

void Acker::StopHolding() {
  most_held_ = 0;
  for (const std::string& ack_id : held_) Queue(ack_id);
  held_.clear();
}

void Acker::Queue(std::string_view ack_id) {
  const bool starts_batch = pending_.empty();
  pending_.Add();
  if (starts_batch) {
    AppendBytes(request_, AcknowledgeRequest::kSubscription, subscription_path_);
    schedule_.reminders_.push_back({pending_.due(), this});
  }
  AppendBytes(request_, AcknowledgeRequest::kAckIds, ack_id);
  if (pending_.full() || request_.size() > kFullRequestBytes) Flush();
}

void Acker::FlushIfDue() {
  if (calls_in_flight_ == 0 && pending_.Overdue()) Flush();
}

void Acker::Flush() {
  if (pending_.Clear() == 0) return;
  unsent_.emplace_back(request_);
  request_.clear();
  ++schedule_.unanswered_;
  // With both guarantees, an ack that overtakes an earlier one of its key is refused.
  const bool one_at_a_time = features_.exactly_once && features_.ordered();
  if (!one_at_a_time || calls_in_flight_ == 0) SendNext();
}

void Acker::SendNext() {
  const grpc::Slice request = std::move(unsent_.front());
  unsent_.pop_front();
  ++calls_in_flight_;
  if (features_.modack) {
    channel_.Call(method::kModifyAckDeadline, ModackFor(request),
                  [this, request](grpc::ByteBuffer&) { Acknowledge(request); });
  } else {
    Acknowledge(request);
  }
}

void Acker::Acknowledge(const grpc::Slice& request) {
  channel_.Call(method::kAcknowledge, request, [this](grpc::ByteBuffer&) { OnAcknowledged(); });
}

void Acker::OnAcknowledged() {
  --calls_in_flight_;
  --schedule_.unanswered_;
  if (!unsent_.empty()) SendNext();
  FlushIfDue();  // Its reminder may have come while this call was in flight.
}

grpc::Slice Acker::ModackFor(const grpc::Slice& ack_request) const {
  std::string modack;
  AppendBytes(modack, ModifyAckDeadlineRequest::kSubscription, subscription_path_);
  AppendInteger(modack, ModifyAckDeadlineRequest::kAckDeadlineSeconds, kAckDeadlineSeconds);
  ForEachField({reinterpret_cast<const char*>(ack_request.begin()), ack_request.size()},
               [&](int field, std::string_view ack_id) {
                 if (field != AcknowledgeRequest::kAckIds) return;
                 AppendBytes(modack, ModifyAckDeadlineRequest::kAckIds, ack_id);
               });
  return {modack};
}

}  // namespace tidings::bench::pubsub
