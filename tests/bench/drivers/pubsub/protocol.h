#pragma once

// The methods and field numbers of google.pubsub.v1 that the driver uses.

namespace tidings::bench::pubsub {

namespace method {
inline constexpr const char* kCreateTopic = "/google.pubsub.v1.Publisher/CreateTopic";
inline constexpr const char* kPublish = "/google.pubsub.v1.Publisher/Publish";
inline constexpr const char* kCreateSubscription =
    "/google.pubsub.v1.Subscriber/CreateSubscription";
inline constexpr const char* kStreamingPull = "/google.pubsub.v1.Subscriber/StreamingPull";
inline constexpr const char* kPull = "/google.pubsub.v1.Subscriber/Pull";
inline constexpr const char* kAcknowledge = "/google.pubsub.v1.Subscriber/Acknowledge";
inline constexpr const char* kModifyAckDeadline = "/google.pubsub.v1.Subscriber/ModifyAckDeadline";
inline constexpr const char* kCreateSchema = "/google.pubsub.v1.SchemaService/CreateSchema";
}  // namespace method

struct MapEntry {
  static constexpr int kKey = 1;
  static constexpr int kValue = 2;
};

struct Topic {
  static constexpr int kName = 1;
  static constexpr int kSchemaSettings = 6;
  static constexpr int kMessageTransforms = 13;
};

struct MessageTransform {
  static constexpr int kJavascriptUdf = 2;
};

struct JavaScriptUdf {
  static constexpr int kFunctionName = 1;
  static constexpr int kCode = 2;
};

struct SchemaSettings {
  static constexpr int kSchema = 1;
  static constexpr int kEncoding = 2;
};

struct Schema {
  static constexpr int kType = 2;
  static constexpr int kDefinition = 3;
};

struct CreateSchemaRequest {
  static constexpr int kParent = 1;
  static constexpr int kSchema = 2;
  static constexpr int kSchemaId = 3;
};

struct Subscription {
  static constexpr int kName = 1;
  static constexpr int kTopic = 2;
  static constexpr int kPushConfig = 4;
  static constexpr int kAckDeadlineSeconds = 5;
  static constexpr int kEnableMessageOrdering = 10;
  static constexpr int kFilter = 12;
  static constexpr int kDeadLetterPolicy = 13;
  static constexpr int kEnableExactlyOnceDelivery = 16;
};

struct PushConfig {
  static constexpr int kPushEndpoint = 1;
};

struct DeadLetterPolicy {
  static constexpr int kDeadLetterTopic = 1;
  static constexpr int kMaxDeliveryAttempts = 2;
};

struct PubsubMessage {
  static constexpr int kData = 1;
  static constexpr int kAttributes = 2;
  static constexpr int kOrderingKey = 5;
};

struct PublishRequest {
  static constexpr int kTopic = 1;
  static constexpr int kMessages = 2;
};

struct PublishResponse {
  static constexpr int kMessageIds = 1;
};

struct PullRequest {
  static constexpr int kSubscription = 1;
  static constexpr int kMaxMessages = 3;
};

struct PullResponse {
  static constexpr int kReceivedMessages = 1;
};

struct StreamingPullRequest {
  static constexpr int kSubscription = 1;
  static constexpr int kStreamAckDeadlineSeconds = 5;
  static constexpr int kClientId = 6;
  static constexpr int kMaxOutstandingMessages = 7;
  static constexpr int kMaxOutstandingBytes = 8;
};

struct StreamingPullResponse {
  static constexpr int kReceivedMessages = 1;
};

struct ReceivedMessage {
  static constexpr int kAckId = 1;
  static constexpr int kMessage = 2;
};

struct AcknowledgeRequest {
  static constexpr int kSubscription = 1;
  static constexpr int kAckIds = 2;
};

struct ModifyAckDeadlineRequest {
  static constexpr int kSubscription = 1;
  static constexpr int kAckDeadlineSeconds = 3;
  static constexpr int kAckIds = 4;
};

}  // namespace tidings::bench::pubsub
