#include "server/sinks/push_sink.h"

#include <spdlog/spdlog.h>

namespace tidings {
namespace {

using namespace std::chrono_literals;

// Answers are read between deliveries. With small ones, subscriptions take turns, and an endpoint
// that answers at once needs few connections.
constexpr Amount kLargestDelivery{64, 1 << 20};

constexpr Duration kWaitForCapacity = 100ms;
constexpr Duration kWaitAfterFault = 1s;
constexpr Duration kTimeBetweenWarnings = 1min;

std::int64_t BytesOf(const net::HttpRequest& request) {
  constexpr std::size_t kTransferBytes = 24 << 10;  // What libcurl takes.
  std::size_t bytes = kTransferBytes + request.url.size() + request.body.size();
  for (const auto& [name, value] : request.headers) bytes += name.size() + value.size();
  return static_cast<std::int64_t>(bytes);
}

bool AllowsAny(Amount room) { return room.messages > 0 && room.bytes > 0; }

std::string DescribeFailure(const absl::StatusOr<net::HttpResponse>& response) {
  if (response.ok()) return fmt::format("it answered {}", response->status);
  return fmt::format(
      "{}{}", MessageOf(response.status()),
      absl::IsUnauthenticated(response.status()) ? " (--push-ca-file adds authorities)" : "");
}

}  // namespace

PushSink::PushSink(PushContext& context, RecordPtr subscription)
    : context_(context),
      subscription_(std::move(subscription)),
      format_(subscription_->resource.subscription()),
      feed_(context.broker, context.runtime, context.strand, subscription_, *this),
      share_(context.capacity),
      timer_(context.strand->MakeTimer([this] { Advance(); })) {
  Wake();
}

void PushSink::Retire(Task retired) {
  retiring_ = true;
  retired_ = std::move(retired);
  feed_.WithdrawAsk();
  Wake();
}

void PushSink::OnDelivery(const Delivery& delivery) {
  const Now now = context_.runtime.now();
  const bool may_send = !retiring_ && now.instant >= ResumeAt() && EnsureToken(now.wall);
  for (const SelectedRun& run : delivery.grant.runs) {
    AckRun rest = delivery.AckRunOf(run);
    for (; may_send && !rest.range.empty() && AllowsAny(Room()); ++rest.range.begin) {
      const Sequence sequence = rest.range.begin;
      Send(SinkMessage::At(run, sequence), {{sequence, sequence + 1}, rest.lease, rest.ordered});
    }
    if (!rest.range.empty()) feed_.Settle(rest, Feed::Outcome::kUnsent);
  }
}

// An error means that the topic is reloading or has moved, or that this sink is about to be
// retired.
void PushSink::OnAskEnd(const absl::Status& status) {
  if (!status.ok()) HoldAfterFault();
  Wake();
}

// Posted, so that all the answers that are ready make room for one ask.
void PushSink::Wake() {
  if (std::exchange(woken_, true)) return;
  context_.strand->Post(lifetime_.Guard([this] {
    woken_ = false;
    Advance();
  }));
}

void PushSink::Advance() {
  if (feed_.asking() || awaiting_token_) return;
  const bool in_flight = share_.held().messages > 0;
  if (retiring_) {
    if (retired_ && !in_flight && feed_.quiet())
      context_.strand->Post(std::exchange(retired_, nullptr));
    return;
  }
  const Instant now = context_.runtime.now().instant;
  if (now < ResumeAt()) return timer_->FireBy(ResumeAt());
  if (const Amount room = Room(); AllowsAny(room)) return feed_.Ask(room);
  if (!in_flight) timer_->FireBy(now + kWaitForCapacity);
}

Amount PushSink::Room() const {
  const Amount shared = share_.room();
  return {std::min({shared.messages, window_.size() - share_.held().messages,
                    kLargestDelivery.messages}),
          std::min(shared.bytes, kLargestDelivery.bytes)};
}

// Returns whether requests can go now. If not, it sends for a token.
bool PushSink::EnsureToken(WallTime now) {
  const pubsub::PushConfig& config = subscription_->resource.subscription().push_config();
  if (!config.has_oidc_token() || now < token_.renew_at) return true;
  const std::string& audience = config.oidc_token().audience();
  awaiting_token_ = true;
  context_.signer.TokenFor(
      {config.oidc_token().service_account_email(),
       audience.empty() ? config.push_endpoint() : audience},
      OnStrand(context_.strand, [this](absl::StatusOr<TokenSigner::Token> token) {
        awaiting_token_ = false;
        if (token.ok()) {
          token_ = *std::move(token);
        } else {
          HoldAfterFault();
        }
        Wake();
      }));
  return false;
}

void PushSink::Send(const SinkMessage& message, const AckRun& lease) {
  net::HttpRequest request = format_.RequestFor(message, token_.text);
  const std::int64_t bytes = BytesOf(request);
  share_.Take(bytes);
  context_.http.Post(std::move(request),
                     [this, lease, bytes, sent = context_.runtime.now().instant](
                         const absl::StatusOr<net::HttpResponse>& response) {
                       share_.Release(bytes);
                       OnResponse(lease, sent, response);
                       Wake();
                     });
}

void PushSink::OnResponse(const AckRun& lease, Instant sent,
                          const absl::StatusOr<net::HttpResponse>& response) {
  // The broker is stopping, which is no fault of the message.
  if (absl::IsCancelled(response.status())) return feed_.Settle(lease, Feed::Outcome::kUnsent);
  const bool acked = response.ok() && IsPushAck(response->status);
  const Instant now = context_.runtime.now().instant;
  feed_.Settle(lease, acked ? Feed::Outcome::kAck : Feed::Outcome::kNack);
  const int refusal = response.ok() && !acked ? response->status : 0;
  subscription_->meters->pushes.Add({response.status().code(), refusal}, now - sent);
  window_.Record(acked);
  backoff_.Record(acked, now);
  if (acked) return;
  const std::string failure = DescribeFailure(response);
  context_.broker.NoteSinkError(subscription_, failure);
  if (now < next_warning_) return;
  next_warning_ = now + kTimeBetweenWarnings;
  spdlog::warn("A push to the endpoint of {} failed: {}",
               Quoted(subscription_->resource.subscription().name()), failure);
}

void PushSink::HoldAfterFault() { held_until_ = context_.runtime.now().instant + kWaitAfterFault; }

}  // namespace tidings
