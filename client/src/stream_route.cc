#include "client/src/stream_route.h"

#include <algorithm>
#include <utility>

#include "client/src/protocol.h"

namespace tidings::inline client_v1 {
namespace {

using protocol::StreamingPublish;

// The protocol allows 64.
constexpr std::size_t kMaxUnanswered = 32;
// With more than this out, a batch waits until it is full. A second request lets the broker write
// it during the first one's sync; more would only make them smaller.
constexpr std::size_t kMaxUnansweredForPartial = 2;
constexpr std::chrono::seconds kFarewellPatience{1};

// Returns false, having resolved nothing, unless `response` has an id for each message.
bool ResolveIds(std::string_view response, const Parcel& parcel) {
  const auto count_of = [](std::string_view run) {
    return static_cast<std::uint32_t>(protocol::VarintField(run, StreamingPublish::kCount));
  };
  std::uint64_t ids = 0;
  protocol::ForEachBytes(response, StreamingPublish::kIdRuns,
                         [&](std::string_view run) { ids += count_of(run); });
  if (ids != parcel.members.size()) return false;

  auto member = parcel.members.begin();
  protocol::ForEachBytes(response, StreamingPublish::kIdRuns, [&](std::string_view run) {
    std::uint64_t id = protocol::VarintField(run, StreamingPublish::kFirst);
    for (std::uint32_t left = count_of(run); left > 0; --left) {
      parcel.batch->ResolveWithNumber(*member++, id++);
    }
  });
  return true;
}

}  // namespace

StreamRoute::StreamRoute(const Connection& connection, EventLoop& loop, Outbox& outbox,
                         std::string topic, Clock::duration timeout)
    : connection_(connection),
      loop_(loop),
      outbox_(outbox),
      topic_(std::move(topic)),
      timeout_(timeout),
      producer_id_(protocol::RandomId()) {}

Instant StreamRoute::Advance(Instant now) {
  if (!unanswered_.empty() && unanswered_.front().deadline <= now) {
    DropStream(false);
    outbox_.GiveUp(TakeUnanswered(), connection_.TimedOut(last_error_));
  }
  for (Appetite wanted = appetite(); outbox_.Refill(wanted) && wanted != Appetite::kNothing;
       wanted = appetite()) {
    unanswered_.push_back({std::move(outbox_.waiting().front()), ++last_sequence_, now + timeout_});
    outbox_.waiting().pop_front();
  }
  if (unanswered_.empty()) return kNever;
  if (now < retry_at_) return std::min(retry_at_, unanswered_.front().deadline);

  if (!stream_) {
    stream_ = loop_.StartStream(
        StreamingPublish::kMethod,
        {.on_response = [this](const std::string& response) { OnResponse(response); },
         .on_end = [this](const absl::Status& status) { OnEnd(status); }});
  }
  const std::size_t allowed = probing_ ? 1 : unanswered_.size();
  while (written_ < allowed) Write(unanswered_[written_++]);
  return unanswered_.front().deadline;
}

Appetite StreamRoute::appetite() const {
  if (unanswered_.size() >= (probing_ ? 1 : kMaxUnanswered)) return Appetite::kNothing;
  return unanswered_.size() < kMaxUnansweredForPartial ? Appetite::kAnything : Appetite::kFullBatch;
}

void StreamRoute::Write(const Numbered& request) {
  RequestBytes bytes = request.parcel.Encode(topic_);
  wire::AppendBytesField(bytes.head, StreamingPublish::kProducerId, producer_id_);
  protocol::AppendVarintField(bytes.head, StreamingPublish::kSequence, request.sequence);
  // This also skips the numbers of requests that were given up or refused.
  protocol::AppendVarintField(bytes.head, StreamingPublish::kSettled,
                              unanswered_.front().sequence - 1);
  stream_->Write(std::move(bytes));
}

void StreamRoute::OnResponse(std::string_view response) {
  if (unanswered_.empty()) return;  // The answer to a farewell.
  const Numbered& head = unanswered_.front();
  if (protocol::VarintField(response, StreamingPublish::kAnsweredSequence) != head.sequence ||
      !ResolveIds(response, head.parcel)) {
    DropStream(false);
    outbox_.GiveUp(TakeUnanswered(), Connection::MalformedResponse());
    return;
  }
  unanswered_.pop_front();
  --written_;
  probing_ = false;
  backoff_.Reset();
  last_error_ = absl::OkStatus();
}

void StreamRoute::OnEnd(const absl::Status& status) {
  const bool refused = !status.ok() && !IsTransient(status);
  DropStream(refused);
  if (unanswered_.empty()) return;
  if (!refused) {
    last_error_ = status;
    retry_at_ = Clock::now() + backoff_.Next();
  } else if (absl::IsUnimplemented(status)) {
    unsupported_ = true;
    PutBackAll();
  } else if (unanswered_.front().parcel.maybe_stored) {
    // An earlier copy may have been taken, with its successors, so none may get a new number.
    outbox_.Fail(TakeUnanswered(), status);
  } else {
    Parcel head = std::move(unanswered_.front().parcel);
    unanswered_.pop_front();
    PutBackAll();
    outbox_.Refuse(std::move(head), status, /*may_bisect=*/false);
  }
}

void StreamRoute::DropStream(bool head_was_refused) {
  if (written_ > 0 && stream_->connected()) {
    copies_may_be_astray_ = true;
    for (std::size_t i = 0; i < written_ && !head_was_refused; ++i) {
      unanswered_[i].parcel.maybe_stored = true;
    }
  }
  stream_.reset();
  written_ = 0;
  probing_ = true;
}

void StreamRoute::PutBackAll() {
  for (; !unanswered_.empty(); unanswered_.pop_back()) {
    outbox_.waiting().push_front(std::move(unanswered_.back().parcel));
  }
}

std::vector<Parcel> StreamRoute::TakeUnanswered() {
  std::vector<Parcel> parcels;
  for (; !unanswered_.empty(); unanswered_.pop_front()) {
    parcels.push_back(std::move(unanswered_.front().parcel));
  }
  return parcels;
}

void StreamRoute::SayFarewell() {
  if (!stream_ || copies_may_be_astray_) return;
  RequestBytes farewell;
  wire::AppendBytesField(farewell.head, protocol::Publish::kTopic, topic_);
  wire::AppendBytesField(farewell.head, StreamingPublish::kProducerId, producer_id_);
  protocol::AppendVarintField(farewell.head, StreamingPublish::kFarewell, 1);
  stream_->Write(std::move(farewell));
  stream_->CloseWrites();
  const Instant deadline = Clock::now() + kFarewellPatience;
  while (stream_ && Clock::now() < deadline) loop_.Poll(deadline);
}

}  // namespace tidings::inline client_v1
