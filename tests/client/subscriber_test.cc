#include <atomic>
#include <latch>
#include <map>
#include <set>
#include <stdexcept>

#include "tests/client/support/scene.h"

namespace tidings {
namespace {

using namespace std::chrono_literals;
using Catch::UnorderedEquals;
using enum Scene::Server;

TEST_CASE("Received messages are acked by the time Receive returns", "[common]") {
  const Scene scene(kAny);
  scene.Publish(Numbers(500));
  Subscriber subscriber = scene.MakeSubscriber({.max_outstanding_messages = 200});
  std::stop_source stop;
  Texts seen;
  const auto note = [&](const Delivery& delivery) {
    seen.emplace_back(delivery.message().data());
    if (seen.size() == 500) stop.request_stop();
  };
  SECTION("one by one") {
    REQUIRE_OK(subscriber.Receive(stop.get_token(), [&](Delivery delivery) {
      note(delivery);
      std::move(delivery).Ack();
    }));
  }
  SECTION("in batches") {
    REQUIRE_OK(subscriber.ReceiveBatches(stop.get_token(), [&](std::span<Delivery> deliveries) {
      for (const Delivery& delivery : deliveries) note(delivery);
      AckAll(deliveries);
    }));
  }
  CHECK_THAT(seen, UnorderedEquals(Numbers(500)));
  scene.Drain(0);
  if (scene.daemon) CHECK(scene.statistics().backlog_messages == 0);
}

TEST_CASE("A delivery that is nacked, dropped or overwritten comes again", "[common]") {
  const Scene scene(kAny);
  scene.Publish({"again"});
  Receiver receiver(scene.MakeSubscriber({.lease = 600s}));
  receiver.Next().Nack();
  CHECK(receiver.Next().message().data() == "again");
  Delivery held = receiver.Next();
  scene.Publish({"other"});
  held = receiver.Next();
  CHECK(held.message().data() == "other");
  CHECK(receiver.Next().message().data() == "again");
}

TEST_CASE("Flow control bounds what is unsettled", "[common]") {
  const Scene scene(kAny);
  scene.Publish(Numbers(30));
  Receiver receiver(scene.MakeSubscriber({.max_outstanding_messages = 3}));
  std::deque<Delivery> held;
  for (int taken = 0; taken < 30; ++taken) {
    held.push_back(receiver.Next());
    REQUIRE(held.size() + receiver.waiting() <= 3);
    if (held.size() < 3) continue;
    REQUIRE_OK(std::move(held.front()).AckWithResult().get());
    held.pop_front();
  }
}

TEST_CASE("A stop gives back at once what no handler has seen", "[common]") {
  const Scene scene(kAny);
  scene.Publish(Numbers(50));
  std::stop_source stop;
  Texts seen;
  REQUIRE_OK(scene.MakeSubscriber({.lease = 600s}).Receive(stop.get_token(), [&](Delivery one) {
    stop.request_stop();
    seen.emplace_back(one.message().data());
    std::move(one).Ack();
  }));
  REQUIRE(seen.size() == 1);
  for (const std::string& text : scene.DrainTexts(49)) seen.push_back(text);
  CHECK_THAT(seen, UnorderedEquals(Numbers(50)));
}

TEST_CASE("A pool runs keys side by side, and each key in order", "[common]") {
  const Scene scene(kAny, {.enable_message_ordering = true});
  const Texts keys = Numbers(3);
  for (const std::string& key : keys) scene.Publish(Numbers(40), key);
  std::latch all_keys_running(3);
  std::mutex mutex;
  std::map<std::string, Texts> by_key;
  std::atomic<int> left = 120;
  std::stop_source stop;
  REQUIRE_OK(
      scene.MakeSubscriber({.handler_threads = 6}).Receive(stop.get_token(), [&](Delivery one) {
        const Message message = one.message().ToMessage();
        if (message.data == "0") all_keys_running.arrive_and_wait();
        const std::lock_guard lock(mutex);
        by_key[message.ordering_key].push_back(message.data);
        std::move(one).Ack();
        if (--left == 0) stop.request_stop();
      }));
  for (const std::string& key : keys) CHECK(by_key[key] == Numbers(40));
}

TEST_CASE("A missing subscription ends Receive and Pull", "[common]") {
  const Scene scene(kAny);
  Subscriber missing = scene.client.MakeSubscriber("missing");
  CHECK(absl::IsNotFound(Receiver(missing).AwaitEnd()));
  CHECK(absl::IsNotFound(missing.Pull().status()));
}

TEST_CASE("Pull returns nothing when its wait is over", "[common]") {
  const Scene scene(kAny);
  const auto pulled = scene.MakeSubscriber().Pull({.wait = GENERATE(0ms, 50ms)});
  REQUIRE_OK(pulled.status());
  CHECK(pulled->empty());
}

TEST_CASE("After a nack, no later message of the key is handled before it") {
  const Scene scene(kInMemory, {.enable_message_ordering = true,
                                .enable_exactly_once_delivery = GENERATE(false, true),
                                .dead_letter_policy = DeadLetterPolicy{}});
  scene.Publish(Numbers(5), "key");
  std::stop_source stop;
  Texts seen;
  REQUIRE_OK(scene.MakeSubscriber({.lease = 600s}).Receive(stop.get_token(), [&](Delivery one) {
    const ReceivedMessage& message = one.message();
    seen.push_back(std::string(message.data()) + "#" + std::to_string(message.delivery_attempt()));
    if (message.data() == "4") stop.request_stop();
    if (seen.back() != "2#1") std::move(one).Ack();
  }));
  // An ack that the nack overtakes still counts, but its message may have been sent again by then.
  const auto nacked = std::ranges::find(seen, "2#1");
  CHECK(Texts(seen.begin(), nacked) == Texts{"0#1", "1#1"});
  CHECK(Texts(seen.end() - 3, seen.end()) == Texts{"2#2", "3#1", "4#1"});
  CHECK(std::ranges::count(seen, "3#1") == 1);
}

TEST_CASE("Exactly-once acks have results of their own") {
  const Scene scene(kInMemory,
                    {.enable_message_ordering = true, .enable_exactly_once_delivery = true});
  scene.Publish(Numbers(2), "key");
  Receiver receiver(scene.MakeSubscriber());

  SECTION("an early ack is retried until its turn") {
    Delivery first = receiver.Next();
    Delivery second = receiver.Next();
    std::future<absl::Status> early = std::move(second).AckWithResult();
    CHECK(early.wait_for(50ms) == std::future_status::timeout);
    REQUIRE_OK(std::move(first).AckWithResult().get());
    REQUIRE_OK(early.get());
    CHECK(scene.statistics().backlog_messages == 0);
  }
  SECTION("an ended lease fails, and a live one beside it does not") {
    const Delivery first = receiver.Next();
    Delivery second = receiver.Next();
    REQUIRE_OK(scene.admin.Seek(scene.subscription, std::chrono::system_clock::time_point(1s)));
    Delivery again = receiver.Next();
    std::future<absl::Status> stale = std::move(second).AckWithResult();
    REQUIRE_OK(std::move(again).AckWithResult().get());
    CHECK_FAILS(stale.get(), "FAILED_PRECONDITION", "lease had ended");
  }
}

TEST_CASE("A delivery can be settled after its subscriber and client are gone") {
  const Scene scene(kInMemory);
  scene.Publish({"late"});
  auto pulled = scene.daemon->MakeClient().MakeSubscriber(scene.subscription).Pull();
  REQUIRE_OK(pulled.status());
  REQUIRE(pulled->size() == 1);
  std::async(std::launch::async, [&] { std::move(pulled->front()).Ack(); }).get();
  CHECK(pulled->front().message().data() == "late");
  CHECK(scene.statistics().backlog_messages == 0);
  CHECK_FAILS(std::move(pulled->front()).AckWithResult().get(), "FAILED_PRECONDITION", "already");
}

TEST_CASE("A handler's exception stops Receive, and loses no message") {
  const Scene scene(kInMemory);
  scene.Publish(Numbers(10));
  CHECK_THROWS_WITH(
      scene.MakeSubscriber({.handler_threads = 2, .lease = 600s})
          .Receive({}, [](const Delivery&) { throw std::runtime_error("no ledger"); }),
      "no ledger");
  CHECK_THAT(scene.DrainTexts(10), UnorderedEquals(Numbers(10)));
}

TEST_CASE("Stops cost the messages that no handler has seen no attempt") {
  const auto [ordered, exactly_once] =
      GENERATE(table<bool, bool>({{false, false}, {true, false}, {false, true}, {true, true}}));
  const Scene scene(Scene::Server::kInMemory, {.enable_message_ordering = ordered,
                                               .enable_exactly_once_delivery = exactly_once});
  scene.Publish(Numbers(20), "key");
  Subscriber subscriber = scene.MakeSubscriber();
  for (int run = 0; run < 5; ++run) {
    std::stop_source stop;
    REQUIRE_OK(subscriber.Receive(stop.get_token(), [&](Delivery delivery) {
      stop.request_stop();
      std::move(delivery).Ack();
    }));
  }
  CHECK(scene.statistics().outstanding_messages == 0);
  CHECK(scene.DrainTexts(15).size() == 15);
  CHECK(scene.statistics().redelivered_messages == 0);
}

TEST_CASE("A subscriber runs one Receive at a time, and any number in turn") {
  const Scene scene(kInMemory);
  const Subscriber subscriber = scene.MakeSubscriber();
  for (const std::string& text : Numbers(2)) {
    scene.Publish({text});
    Receiver receiver(subscriber);
    Delivery delivery = receiver.Next();
    CHECK(delivery.message().data() == text);
    std::move(delivery).Ack();
    CHECK_FAILS(Receiver(subscriber).AwaitEnd(), "FAILED_PRECONDITION", "receiving already");
    REQUIRE_OK(receiver.Stop());
  }
}

TEST_CASE("Options that cannot work are named") {
  const Scene scene(kInMemory);
  CHECK_FAILS(scene.MakeSubscriber({.lease = 9s}).Pull().status(), "INVALID_ARGUMENT",
              "lease is 9");
  CHECK_FAILS(Receiver(scene.MakeSubscriber({.handler_threads = 0})).AwaitEnd(), "INVALID_ARGUMENT",
              "handler_threads is 0");
}

}  // namespace
}  // namespace tidings
