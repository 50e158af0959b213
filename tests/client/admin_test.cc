#include "tidings/admin.h"

#include <catch2/catch.hpp>
#include <future>
#include <string>
#include <vector>

#include "tests/client/support/daemon.h"

namespace tidings {
namespace {

using namespace std::chrono_literals;
using absl::StatusCode;

void Must(const absl::Status& status) { REQUIRE(status.ToString() == "OK"); }

template <typename Value>
Value Must(absl::StatusOr<Value> result) {
  Must(result.status());
  return *std::move(result);
}

// A broker with the topic "orders" and its subscription "billing".
struct AdminFixture {
  AdminFixture() {
    Must(admin.CreateTopic({.name = "orders", .message_retention = 1h}));
    Must(admin.CreateSubscription({.name = "billing", .topic = "orders"}));
  }

  // Publishes "0", "1" and so on. Every tenth has the attribute "tenth".
  std::vector<MessageId> PublishNumbers(int count) const {
    Publisher publisher = client.MakePublisher("orders");
    std::vector<PublishFuture> futures;
    for (int number = 0; number < count; ++number) {
      Message message{.data = std::to_string(number)};
      if (number % 10 == 0) message.attributes["tenth"] = "yes";
      futures.push_back(publisher.Publish(message));
    }
    Must(publisher.Flush());
    std::vector<MessageId> ids;
    ids.reserve(futures.size());
    for (const PublishFuture& future : futures) ids.push_back(*future.get());
    return ids;
  }

  std::int64_t Backlog(std::string_view name) const {
    return Must(admin.GetStatistics(name)).backlog_messages;
  }

  TestDaemon daemon;
  Client client = daemon.MakeClient();
  Admin admin = client.MakeAdmin();
};

TEST_CASE_METHOD(AdminFixture, "A topic's update changes only the fields that it names") {
  Topic topic = Must(
      admin.UpdateTopic({.name = "orders", .labels = {{"team", "sales"}}}, {TopicField::kLabels}));
  CHECK(topic.name == "projects/test/topics/orders");
  CHECK(topic.message_retention == 1h);

  Must(admin.UpdateTopic({.name = topic.name}, {TopicField::kMessageRetention}));
  topic = Must(admin.GetTopic("orders"));
  CHECK(topic.labels == Labels{{"team", "sales"}});
  CHECK_FALSE(topic.message_retention);

  CHECK(admin.CreateTopic({.name = "orders"}).status().code() == StatusCode::kAlreadyExists);
  Must(admin.DeleteTopic("orders"));
  CHECK(admin.GetTopic("orders").status().code() == StatusCode::kNotFound);
  const Subscription orphan = Must(admin.GetSubscription("billing"));
  CHECK(orphan.topic == "_deleted-topic_");
  Must(admin.UpdateSubscription(orphan, {SubscriptionField::kLabels}));
}

TEST_CASE_METHOD(AdminFixture, "A subscription's policies are set, read and removed") {
  Must(admin.CreateTopic({.name = "failed"}));
  Must(admin.CreateSubscription(
      {.name = "mail",
       .topic = "orders",
       .filter = "attributes:tier",
       .push_config = PushConfig{.endpoint = "http://127.0.0.1:1/", .no_wrapper = true},
       .ack_deadline = 30s,
       .retry_policy = RetryPolicy{.minimum_backoff = 250ms},
       .dead_letter_policy = DeadLetterPolicy{.topic = "failed", .max_delivery_attempts = 7},
       .expiration_ttl = std::chrono::days{8}}));
  Subscription mail = Must(admin.GetSubscription("mail"));
  CHECK(mail.push_config.value().no_wrapper);
  CHECK(mail.retry_policy.value().minimum_backoff == 250ms);
  CHECK(mail.dead_letter_policy.value().topic == "projects/test/topics/failed");
  CHECK(mail.message_retention == std::chrono::days{7});
  CHECK(mail.topic_message_retention == 1h);
  CHECK(mail.expiration_ttl == std::chrono::days{8});

  using enum SubscriptionField;
  mail = Must(admin.UpdateSubscription(
      {.name = "mail", .enable_exactly_once_delivery = true},
      {kPushConfig, kRetryPolicy, kDeadLetterPolicy, kExpirationTtl, kEnableExactlyOnceDelivery}));
  CHECK_FALSE(
      (mail.push_config || mail.retry_policy || mail.dead_letter_policy || mail.expiration_ttl));
  CHECK(mail.enable_exactly_once_delivery);
  CHECK(mail.ack_deadline == 30s);
  CHECK(mail.filter == "attributes:tier");

  // Cut to 32 bits, this would be a valid 30 s.
  mail.ack_deadline = std::chrono::seconds{(1LL << 32) + 30};
  CHECK(admin.UpdateSubscription(mail, {kAckDeadline}).status().code() ==
        StatusCode::kInvalidArgument);

  Must(admin.DetachSubscription("mail"));
  CHECK(Must(admin.GetSubscription("mail")).detached);
  Must(admin.DeleteSubscription("mail"));
  CHECK(Must(admin.ListSubscriptions()).size() == 1);
}

TEST_CASE_METHOD(AdminFixture, "A list is whole, though it takes more than a page") {
  for (int i = 0; i < 1000; ++i) {
    Must(admin.CreateSubscription({.name = "extra-" + std::to_string(i), .topic = "orders"}));
  }
  CHECK(Must(admin.ListSubscriptions()).size() == 1001);
  CHECK(Must(admin.ListTopicSubscriptions("orders")).size() == 1001);
  CHECK(Must(admin.ListStatistics()).size() == 1001);
  CHECK(Must(admin.ListTopics()).size() == 1);
}

TEST_CASE_METHOD(AdminFixture, "A seek does what its preview says") {
  const std::vector<MessageId> ids = PublishNumbers(5);
  CHECK(Must(admin.AcknowledgeMessages("billing", ByIds{{ids[0], ids[3]}})) == 2);
  const Snapshot snapshot = Must(admin.CreateSnapshot("three-left", "billing", {{"a", "1"}}));
  CHECK(snapshot.expire_time > std::chrono::system_clock::now() + std::chrono::days{6});

  const auto earlier = std::chrono::system_clock::now() - 30min;
  CHECK(Must(admin.PreviewSeek("billing", earlier)).returning_messages == 2);
  Must(admin.Seek("billing", earlier));
  CHECK(Backlog("billing") == 5);
  CHECK(Must(admin.PreviewSeek("billing", ToSnapshot{"three-left"})).leaving_messages == 2);
  Must(admin.Seek("billing", ToSnapshot{"three-left"}));
  CHECK(Backlog("billing") == 3);

  Must(admin.UpdateSnapshotLabels("three-left", {{"b", "2"}}));
  CHECK(Must(admin.GetSnapshot("three-left")).labels == Labels{{"b", "2"}});
  CHECK(Must(admin.ListTopicSnapshots("orders")) == std::vector{snapshot.name});
  Must(admin.DeleteSnapshot("three-left"));
  CHECK(Must(admin.ListSnapshots()).empty());
}

TEST_CASE_METHOD(AdminFixture, "A peek goes through pages, and stops when it is told to") {
  const std::vector<MessageId> ids = PublishNumbers(2500);
  std::vector<MessageId> seen;
  const auto gather = [&](const PeekedMessage& peeked) {
    seen.push_back(peeked.id);
    return true;
  };
  SECTION("all of a backlog") {
    Must(admin.PeekSubscription("billing", {}, gather));
    CHECK(seen == ids);
  }
  SECTION("up to a limit") {
    Must(admin.PeekTopic("orders", {.limit = 1200}, gather));
    CHECK(seen.size() == 1200);
  }
  SECTION("until the visitor has had enough") {
    Must(admin.PeekSubscription("billing", {.filter = "attributes:tenth"},
                                [&](const PeekedMessage& peeked) {
                                  return gather(peeked) && peeked.message.data != "20";
                                }));
    CHECK(seen == std::vector{ids[0], ids[10], ids[20]});
  }
}

TEST_CASE_METHOD(AdminFixture, "Chosen messages are dead-lettered, redriven and purged") {
  Must(admin.CreateTopic({.name = "failed"}));
  Must(admin.CreateSubscription({.name = "failed", .topic = "failed"}));
  Must(admin.UpdateSubscription(
      {.name = "billing", .dead_letter_policy = DeadLetterPolicy{"failed"}},
      {SubscriptionField::kDeadLetterPolicy}));
  PublishNumbers(30);

  const ByFilter tenths{"attributes:tenth"};
  CHECK(Must(admin.DeadLetterMessages("billing", tenths, {.dry_run = true})) == 3);
  CHECK(Backlog("failed") == 0);
  CHECK(Must(admin.DeadLetterMessages("billing", tenths)) == 3);
  CHECK(Must(admin.GetStatistics("billing")).dead_lettered_messages == 3);
  CHECK(Must(admin.Redrive("failed", AllMessages{}, {.source = "billing"})).messages == 3);

  // An empty choice must never mean everything.
  CHECK_FALSE(admin.AcknowledgeMessages("billing", ByIds{}).ok());
  CHECK_FALSE(admin.AcknowledgeMessages("billing", ByFilter{}).ok());
  CHECK(Must(admin.AcknowledgeMessages("billing", AllMessages{})) == 30);

  Must(admin.PauseSubscription("billing"));
  CHECK(Must(admin.GetStatistics("billing")).paused);
  Must(admin.ResumeSubscription("billing"));
  CHECK_FALSE(Must(admin.GetStatistics("billing")).paused);
}

TEST_CASE_METHOD(AdminFixture, "A schema has revisions, and judges messages") {
  const auto order = [](const std::string& fields) {
    return Schema{.name = "order",
                  .type = SchemaType::kProtocolBuffer,
                  .definition = "syntax = \"proto3\"; message Order { " + fields + " }"};
  };
  Must(admin.ValidateSchema(order("string item = 1;")));
  CHECK(admin.ValidateSchema(order("item")).code() == StatusCode::kInvalidArgument);

  const Schema first = Must(admin.CreateSchema(order("string item = 1;")));
  const Schema second = Must(admin.CommitSchema(order("string item = 1; int32 count = 2;")));
  Must(admin.ValidateMessage({.name = "order"}, R"({"count": 2})", Encoding::kJson));
  CHECK_FALSE(admin.ValidateMessage(first, R"({"count": 2})", Encoding::kJson).ok());
  CHECK(Must(admin.GetSchema("order@" + first.revision_id)).definition == first.definition);

  Must(admin.RollbackSchema("order", first.revision_id));
  CHECK(Must(admin.GetSchema("order")).definition == first.definition);
  Must(admin.DeleteSchemaRevision("order", second.revision_id));
  CHECK(Must(admin.ListSchemaRevisions("order")).size() == 2);

  const Topic topic = Must(admin.UpdateTopic(
      {.name = "orders", .schema_settings = SchemaSettings{"order", Encoding::kBinary}},
      {TopicField::kSchemaSettings}));
  CHECK(topic.schema_settings.value().schema == "projects/test/schemas/order");
  CHECK(topic.schema_settings.value().encoding == Encoding::kBinary);
  Must(admin.DeleteSchema("order"));
  CHECK(Must(admin.ListSchemas()).empty());
}

TEST_CASE_METHOD(AdminFixture, "A policy is written only over the one that was read") {
  IamPolicy policy = Must(admin.GetIamPolicy(ResourceKind::kTopic, "orders"));
  policy.bindings.push_back(
      {.role = "roles/pubsub.publisher", .members = {"user:ada@example.com"}});
  Must(admin.SetIamPolicy(ResourceKind::kTopic, "orders", policy));
  CHECK(admin.SetIamPolicy(ResourceKind::kTopic, "orders", policy).status().code() ==
        StatusCode::kAborted);

  const IamPolicy stored = Must(admin.GetIamPolicy(ResourceKind::kTopic, "orders"));
  REQUIRE(stored.bindings.size() == 1);
  CHECK(stored.bindings[0].members == policy.bindings[0].members);

  const std::vector<std::string> permissions = {"pubsub.subscriptions.consume"};
  CHECK(Must(admin.TestIamPermissions(ResourceKind::kSubscription, "billing", permissions)) ==
        permissions);
}

TEST_CASE("While the broker is down, Admin tries a read again and a change once") {
  TestDaemon daemon;
  const Admin admin = Client({.endpoint = daemon.endpoint(), .retry_timeout = 1min}).MakeAdmin();
  Must(admin.CheckReachable(1min));
  daemon.Kill();

  auto read = std::async(std::launch::async, [&] { return admin.ListTopics().status(); });
  CHECK(admin.CreateTopic({.name = "orders"}).status().code() == StatusCode::kUnavailable);
  CHECK(admin.AcknowledgeMessages("billing", AllMessages{}).status().code() ==
        StatusCode::kUnavailable);
  CHECK(read.wait_for(0s) == std::future_status::timeout);
  daemon.Start();
  Must(read.get());
}

}  // namespace
}  // namespace tidings
