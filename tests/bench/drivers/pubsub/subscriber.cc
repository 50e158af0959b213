#include "tests/bench/drivers/pubsub/subscriber.h"

#include "tests/bench/drivers/pubsub/protocol.h"
#include "tests/bench/drivers/pubsub/resources.h"
#include "tests/bench/drivers/pubsub/wire.h"

namespace tidings::bench::pubsub {
namespace {

// The protocol has no answer to a stream's first request.
constexpr std::chrono::milliseconds kTimeToAttach{100};

// Generous, so that the limit on messages is the one that binds.
constexpr std::uint64_t kBytesPerAttribute = 64;
constexpr std::uint64_t kBytesPerEnvelope = 256;

}  // namespace

Subscriber::Subscriber(Run& run, const Features& features, const OrderingKeys& keys,
                       EventLoop& loop)
    : run_(run), features_(features), loop_(loop) {
  const Options& options = run.options();
  if (!options.consumes || features.push || features.rest_pull) return;
  while (channels_.size() < features.connections) channels_.emplace_back(options, features, loop);
  for (std::uint64_t subscription = 0; subscription < options.subscriptions; ++subscription) {
    DeliveryCheck& check = checks_.emplace_back(run, features, keys, subscription);
    for (std::uint64_t topic = 0; topic < options.topics; ++topic) {
      for (std::uint64_t shard = 0; shard < features.ShardCount(); ++shard) {
        const std::string path = SubscriptionPath(options, topic, subscription, shard);
        for (std::uint64_t i = 0; i < features.streams; ++i) OpenStream(path, check, shard);
      }
    }
  }
}

void Subscriber::AwaitStreams() {
  for (const PullStream& stream : streams_) {
    while (!stream.open()) loop_.Step();
  }
  const Instant attached_by = Clock::now() + kTimeToAttach;
  while (Clock::now() < attached_by) loop_.Step();
}

bool Subscriber::Advance() {
  if (!run_.options().consumes) return true;
  const bool received_all = run_.EveryoneReceivedAll();
  if (received_all && features_.shuffle_acks) {
    for (Acker& acker : ackers_) acker.StopHolding();
  }
  ack_schedule_.Advance(received_all);
  return received_all && ack_schedule_.idle();
}

void Subscriber::OpenStream(const std::string& subscription_path, DeliveryCheck& check,
                            std::uint64_t shard) {
  Channel& channel = channels_[ackers_.size() % channels_.size()];
  Acker& acker =
      ackers_.emplace_back(run_.options(), features_, subscription_path, channel, ack_schedule_);
  const PullStream::OnMessage on_message = [&acker, &check, shard](std::string_view message) {
    acker.Add(check.Receive(message, shard));
  };
  if (features_.unary_pull) {
    std::string request;
    AppendBytes(request, PullRequest::kSubscription, subscription_path);
    AppendInteger(request, PullRequest::kMaxMessages, kMessagesPerPull);
    KeepPulling(channel, grpc::Slice(request), on_message);
  } else {
    streams_.emplace_back(channel, loop_, FirstRequest(subscription_path), on_message);
  }
}

void Subscriber::KeepPulling(Channel& channel, const grpc::Slice& request,
                             const PullStream::OnMessage& on_message) {
  channel.Call(method::kPull, request, [=, this, &channel](grpc::ByteBuffer& response) {
    KeepPulling(channel, request, on_message);
    ForEachField(loop_.Flatten(response), [&](int field, std::string_view message) {
      if (field == PullResponse::kReceivedMessages) on_message(message);
    });
  });
}

std::string Subscriber::FirstRequest(const std::string& subscription_path) const {
  const Options& options = run_.options();
  const std::uint64_t message_bytes =
      options.payload_bytes + kBytesPerAttribute * features_.AttributeCount() + kBytesPerEnvelope;
  std::string request;
  AppendBytes(request, StreamingPullRequest::kSubscription, subscription_path);
  AppendInteger(request, StreamingPullRequest::kStreamAckDeadlineSeconds, kAckDeadlineSeconds);
  AppendBytes(request, StreamingPullRequest::kClientId, "load");
  AppendInteger(request, StreamingPullRequest::kMaxOutstandingMessages, options.window);
  AppendInteger(request, StreamingPullRequest::kMaxOutstandingBytes,
                options.window * message_bytes);
  return request;
}

}  // namespace tidings::bench::pubsub
