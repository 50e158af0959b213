#include <map>
#include <set>
#include <thread>

#include "tests/client/support/scene.h"

namespace tidings {
namespace {

using namespace std::chrono_literals;
using Catch::UnorderedEquals;
using enum Scene::Server;

// The topic then takes only JSON strings.
void RequireJsonStrings(const Scene& scene) {
  REQUIRE_OK(scene.admin.CreateSchema({.name = scene.topic, .definition = R"("string")"}).status());
  REQUIRE_OK(scene.admin
                 .UpdateTopic({.name = scene.topic, .schema_settings = {{.schema = scene.topic}}},
                              {TopicField::kSchemaSettings})
                 .status());
}

std::string AsJsonString(int number) { return '"' + std::to_string(number) + '"'; }

TEST_CASE("A message arrives whole, under the id that its future gave", "[common]") {
  const Scene scene(kAny);
  const Message sent{.data = std::string("\0\xff binary", 9),
                     .attributes = {{"empty", ""}, {"région", "été"}},
                     .ordering_key = "customer-42"};
  const auto before = std::chrono::system_clock::now();
  const absl::StatusOr<MessageId> id = scene.MakePublisher().Publish(sent).get();
  REQUIRE_OK(id.status());

  const auto pulled = scene.MakeSubscriber().Pull({.wait = kPatience});
  REQUIRE_OK(pulled.status());
  REQUIRE(pulled->size() == 1);
  const ReceivedMessage& received = pulled->front().message();
  CHECK(received.ToMessage() == sent);
  CHECK(received.id() == *id);
  CHECK(received.attribute("région") == "été");
  CHECK_FALSE(received.attribute("absent").has_value());
  CHECK(received.publish_time() > before - 2s);
  CHECK(received.publish_time() < std::chrono::system_clock::now() + 2s);
}

TEST_CASE("Callbacks come in order, and have all returned after Flush", "[common]") {
  const Scene scene(kAny);
  Publisher publisher = scene.MakePublisher({.max_batch_messages = 7});
  Texts answered;
  std::set<MessageId> ids;
  for (const std::string& text : Numbers(300)) {
    publisher.Publish({.data = text}, [&, text](const absl::StatusOr<MessageId>& id) {
      answered.push_back(text);
      if (id.ok()) ids.insert(*id);
    });
  }
  REQUIRE_OK(publisher.Flush());
  CHECK(answered == Numbers(300));
  CHECK(ids.size() == 300);
  CHECK(publisher.progress().published == 300);
}

TEST_CASE("Threads that share a full publisher keep each key in order", "[common]") {
  const Scene scene(kAny, {.enable_message_ordering = true});
  const Texts keys = Numbers(4);
  {
    Publisher publisher = scene.MakePublisher({.max_outstanding_messages = 50});
    std::vector<std::jthread> threads;
    for (const std::string& key : keys) {
      threads.emplace_back([&publisher, key] {
        for (const std::string& text : Numbers(200)) {
          publisher.Publish({.data = text, .ordering_key = key});
        }
      });
    }
  }
  std::map<std::string, Texts> by_key;
  for (const Message& message : scene.Drain(800)) {
    by_key[message.ordering_key].push_back(message.data);
  }
  for (const std::string& key : keys) CHECK(by_key[key] == Numbers(200));
}

TEST_CASE("A message over a limit fails alone and at once", "[common]") {
  const Scene scene(kAny);
  Attributes too_many;
  for (const std::string& key : Numbers(101)) too_many[key] = "";
  const std::pair<Message, std::string> cases[] = {
      {{}, "is empty"},
      {{.data = std::string(std::size_t{10'000'001}, 'x')}, "10000001 bytes"},
      {{.attributes = too_many}, "101 attributes"},
      {{.attributes = {{"", "x"}}}, "key of 0 bytes"},
      {{.attributes = {{std::string(257, 'k'), "x"}}}, "key of 257 bytes"},
      {{.attributes = {{"k", std::string(1025, 'v')}}}, "1025 bytes in attribute"},
      {{.data = "x", .ordering_key = std::string(1025, 'k')}, "ordering key of 1025 bytes"},
  };
  Publisher publisher = scene.MakePublisher();
  publisher.Publish({.data = "before"});
  for (const auto& [message, complaint] : cases) {
    const PublishFuture refused = publisher.Publish(message);
    CHECK(refused.ready());
    CHECK_FAILS(refused.get().status(), "INVALID_ARGUMENT", complaint);
  }
  publisher.Publish({.data = "after"});
  CHECK_FAILS(publisher.Flush(), "INVALID_ARGUMENT", "is empty");
  REQUIRE_OK(publisher.Flush());
  CHECK_THAT(scene.DrainTexts(2), UnorderedEquals(Texts{"before", "after"}));
}

TEST_CASE("A failure pauses its key until it is resumed", "[common]") {
  const Scene scene(kAny);
  const std::string later = "later-" + scene.topic;
  Publisher publisher = scene.client.MakePublisher(later);
  const Message message{.data = "x", .ordering_key = "a"};
  CHECK(absl::IsNotFound(publisher.Publish(message).get().status()));

  REQUIRE_OK(scene.admin.CreateTopic({.name = later}).status());
  CHECK_FAILS(publisher.Publish(message).get().status(), "FAILED_PRECONDITION", "ResumeKey");
  REQUIRE_OK(publisher.Publish({.data = "x", .ordering_key = "b"}).get().status());
  publisher.ResumeKey("a");
  REQUIRE_OK(publisher.Publish(message).get().status());
}

TEST_CASE("A message that the server refuses takes only its key's later ones with it", "[common]") {
  const Scene scene(kAny);
  RequireJsonStrings(scene);
  Publisher publisher = scene.MakePublisher({.max_batch_messages = 16});
  std::vector<PublishFuture> futures;
  futures.reserve(100);
  for (int number = 0; number < 100; ++number) {
    const bool is_bad = number == 40 || number == 71;
    futures.push_back(publisher.Publish({.data = is_bad ? "{bad" : AsJsonString(number),
                                         .ordering_key = number % 2 == 0 ? "even" : ""}));
  }
  Texts stored;
  for (int number = 0; number < 100; ++number) {
    CAPTURE(number);
    const absl::Status status = futures[number].get().status();
    if (number == 40 || number == 71) {
      CHECK(absl::IsInvalidArgument(status));
    } else if (number > 40 && number % 2 == 0) {
      CHECK_FAILS(status, "FAILED_PRECONDITION", "paused");
    } else {
      REQUIRE_OK(status);
      stored.push_back(AsJsonString(number));
    }
  }
  CHECK_THAT(scene.DrainTexts(stored.size()), UnorderedEquals(stored));
}

TEST_CASE("Stopping at the first failure stores exactly what came before it", "[common]") {
  const Scene scene(kAny);
  RequireJsonStrings(scene);
  const std::string bad = GENERATE("{refused by the server", "");
  Publisher publisher =
      scene.MakePublisher({.max_batch_messages = 50, .stop_at_first_failure = true});
  Texts before;
  for (int number = 0; number < 1000; ++number) {
    publisher.Publish({.data = number == 321 ? bad : AsJsonString(number)});
    if (number < 321) before.push_back(AsJsonString(number));
  }
  CHECK(absl::IsInvalidArgument(publisher.Flush()));
  const PublishProgress progress = publisher.progress();
  CHECK(progress.published == 321);
  CHECK(progress.failed == 679);
  REQUIRE(progress.first_failure.has_value());
  CHECK(progress.first_failure->position == 321);
  CHECK_FALSE(progress.first_failure->maybe_stored);
  CHECK_THAT(scene.DrainTexts(321), UnorderedEquals(before));
}

TEST_CASE("The largest message makes the round trip") {
  const Scene scene(kInMemory);
  const Texts texts = {"small", std::string(std::size_t{10'000'000}, 'x'), "small too"};
  scene.Publish(texts);
  CHECK((scene.DrainTexts(3) == texts));
}

TEST_CASE("A full publisher blocks or fails, as asked") {
  const Scene scene(kInMemory);
  const WhenFull when_full = GENERATE(WhenFull::kBlock, WhenFull::kFail);
  Publisher publisher = scene.MakePublisher(
      GENERATE(true, false)
          ? PublisherOptions{.max_outstanding_messages = 2, .when_full = when_full}
          : PublisherOptions{.max_outstanding_bytes = 12, .when_full = when_full});
  scene.daemon->Freeze();
  const PublishFuture first = publisher.Publish({.data = "0"});
  publisher.Publish({.data = "1"});
  auto third = std::async(std::launch::async, [&] { return publisher.Publish({.data = "2"}); });
  if (when_full == WhenFull::kFail) {
    CHECK_FAILS(third.get().get().status(), "RESOURCE_EXHAUSTED", "2 messages");
  } else {
    CHECK(third.wait_for(50ms) == std::future_status::timeout);
  }
  CHECK_FALSE(first.ready());
  scene.daemon->Thaw();
  if (when_full == WhenFull::kBlock) REQUIRE_OK(third.get().get().status());
  CHECK(first.wait_for(kPatience));
}

TEST_CASE("A callback may publish into a full publisher, even as it closes") {
  const Scene scene(kInMemory);
  absl::Status flush_in_callback;
  {
    Publisher publisher = scene.MakePublisher({.max_outstanding_messages = 1});
    publisher.Publish({.data = "0"}, [&](const absl::StatusOr<MessageId>&) {
      publisher.Publish({.data = "1"});
      publisher.Publish({.data = "2"});
      flush_in_callback = publisher.Flush();
    });
  }
  CHECK_FAILS(flush_in_callback, "FAILED_PRECONDITION", "callback");
  CHECK(scene.DrainTexts(3) == Numbers(3));
}

}  // namespace
}  // namespace tidings
