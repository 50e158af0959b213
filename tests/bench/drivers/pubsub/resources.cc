#include "tests/bench/drivers/pubsub/resources.h"

#include <fmt/core.h>

#include <vector>

#include "tests/bench/drivers/pubsub/protocol.h"
#include "tests/bench/drivers/pubsub/records.h"
#include "tests/bench/drivers/pubsub/wire.h"

namespace tidings::bench::pubsub {
namespace {

constexpr std::uint64_t kMaxCallsInFlight = 64;
constexpr std::uint64_t kMaxDeliveryAttempts = 5;

std::string DeadLetterTopicPath(const Options& options) { return TopicPath(options) + "-dead"; }

std::string EncodeTopic(const std::string& path) {
  std::string topic;
  AppendBytes(topic, Topic::kName, path);
  return topic;
}

std::string EncodePlainSubscription(const std::string& path, const std::string& topic_path) {
  std::string subscription;
  AppendBytes(subscription, Subscription::kName, path);
  AppendBytes(subscription, Subscription::kTopic, topic_path);
  AppendInteger(subscription, Subscription::kAckDeadlineSeconds, kAckDeadlineSeconds);
  return subscription;
}

std::string EncodeSubscription(const Options& options, const Features& features,
                               const std::string& push_url, std::uint64_t topic,
                               std::uint64_t index, std::uint64_t shard) {
  std::string subscription = EncodePlainSubscription(SubscriptionPath(options, topic, index, shard),
                                                     TopicPath(options, topic));
  if (features.ordered()) AppendInteger(subscription, Subscription::kEnableMessageOrdering, 1);
  if (const std::string filter = FilterExpression(features, shard); !filter.empty()) {
    AppendBytes(subscription, Subscription::kFilter, filter);
  }
  if (features.dead_letter) {
    std::string policy;
    AppendBytes(policy, DeadLetterPolicy::kDeadLetterTopic, DeadLetterTopicPath(options));
    AppendInteger(policy, DeadLetterPolicy::kMaxDeliveryAttempts, kMaxDeliveryAttempts);
    AppendBytes(subscription, Subscription::kDeadLetterPolicy, policy);
  }
  if (!push_url.empty()) {
    std::string config;
    AppendBytes(config, PushConfig::kPushEndpoint, push_url);
    AppendBytes(subscription, Subscription::kPushConfig, config);
  }
  if (features.exactly_once) {
    AppendInteger(subscription, Subscription::kEnableExactlyOnceDelivery, 1);
  }
  return subscription;
}

std::string EncodeTransform() {
  std::string function;
  AppendBytes(function, JavaScriptUdf::kFunctionName, "label");
  AppendBytes(function, JavaScriptUdf::kCode, R"(function label(message) {
    message.attributes = { ...message.attributes, item: JSON.parse(message.data).field6 };
    return message;
  })");
  std::string transform;
  AppendBytes(transform, MessageTransform::kJavascriptUdf, function);
  return transform;
}

void CallPipelined(Channel& channel, EventLoop& loop, const char* method,
                   const std::vector<std::string>& requests) {
  std::uint64_t in_flight = 0;
  for (const std::string& request : requests) {
    while (in_flight == kMaxCallsInFlight) loop.Step();
    ++in_flight;
    channel.Call(method, grpc::Slice(request), [&](grpc::ByteBuffer&) { --in_flight; });
  }
  while (in_flight > 0) loop.Step();
}

// Returns the settings for a topic.
std::string CreateSchema(const Options& options, RecordFormat format, Channel& channel,
                         EventLoop& loop) {
  constexpr std::uint64_t kProtobuf = 1;
  constexpr std::uint64_t kAvro = 2;
  constexpr std::uint64_t kJson = 1;
  constexpr std::uint64_t kBinary = 2;
  std::string schema;
  AppendInteger(schema, Schema::kType, format.avro ? kAvro : kProtobuf);
  AppendBytes(schema, Schema::kDefinition, RecordSchema(format));
  std::string request;
  AppendBytes(request, CreateSchemaRequest::kParent, "projects/load");
  AppendBytes(request, CreateSchemaRequest::kSchema, schema);
  AppendBytes(request, CreateSchemaRequest::kSchemaId, options.name);
  CallPipelined(channel, loop, method::kCreateSchema, {request});

  std::string settings;
  AppendBytes(settings, SchemaSettings::kSchema, "projects/load/schemas/" + options.name);
  AppendInteger(settings, SchemaSettings::kEncoding, format.json ? kJson : kBinary);
  return settings;
}

}  // namespace

std::string TopicPath(const Options& options, std::uint64_t topic) {
  return fmt::format("projects/load/topics/{}", options.TopicName(topic));
}

std::string SubscriptionPath(const Options& options, std::uint64_t topic,
                             std::uint64_t subscription, std::uint64_t shard) {
  const std::string path =
      fmt::format("projects/load/subscriptions/{}", options.SubscriptionName(subscription, topic));
  return shard == 0 ? path : fmt::format("{}-{}", path, shard);
}

void CreateResources(const Options& options, const Features& features, const std::string& push_url,
                     Channel& channel, EventLoop& loop) {
  std::string topic_settings;
  if (features.validate) {
    AppendBytes(topic_settings, Topic::kSchemaSettings,
                CreateSchema(options, ParseRecordFormat(features.records), channel, loop));
  }
  if (features.transform) AppendBytes(topic_settings, Topic::kMessageTransforms, EncodeTransform());
  std::vector<std::string> topics;
  std::vector<std::string> subscriptions;
  if (features.dead_letter) {
    topics.push_back(EncodeTopic(DeadLetterTopicPath(options)));
    subscriptions.push_back(EncodePlainSubscription(SubscriptionPath(options, 0, 0, 0) + "-dead",
                                                    DeadLetterTopicPath(options)));
  }
  for (std::uint64_t topic = 0; topic < options.topics; ++topic) {
    topics.push_back(EncodeTopic(TopicPath(options, topic)) + topic_settings);
    for (std::uint64_t index = 0; index < options.subscriptions; ++index) {
      for (std::uint64_t shard = 0; shard < features.ShardCount(); ++shard) {
        subscriptions.push_back(
            EncodeSubscription(options, features, push_url, topic, index, shard));
      }
    }
  }
  CallPipelined(channel, loop, method::kCreateTopic, topics);
  CallPipelined(channel, loop, method::kCreateSubscription, subscriptions);
}

}  // namespace tidings::bench::pubsub
