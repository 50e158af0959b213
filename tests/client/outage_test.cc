#include <semaphore>
#include <thread>

#include "tests/client/support/scene.h"

namespace tidings {
namespace {

using namespace std::chrono_literals;
using enum Scene::Server;

TEST_CASE("A million publishes through repeated kills have no gap and no duplicate") {
  constexpr int kMessages = 1'000'000;
  constexpr int kKills = 19;
  constexpr int kStretch = kMessages / (kKills + 1);
  Scene scene(kOnDisk);
  std::vector<MessageId> ids;
  ids.reserve(kMessages);
  std::counting_semaphore<> may_kill(0);
  std::counting_semaphore<> may_go_on(2);
  {
    // Each kill comes as a stretch is confirmed, while the next is on its way.
    Publisher publisher = scene.MakePublisher();
    const std::jthread publishing([&] {
      for (int number = 0; number < kMessages; ++number) {
        if (number % kStretch == 0) std::ignore = may_go_on.try_acquire_for(kPatience);
        publisher.Publish({.data = std::to_string(number)},
                          [&](const absl::StatusOr<MessageId>& id) {
                            ids.push_back(id.ok() ? *id : id.status().ToString());
                            if (ids.size() % kStretch == 0) may_kill.release();
                          });
      }
    });
    for (int kill = 0; kill < kKills; ++kill) {
      REQUIRE(may_kill.try_acquire_for(kPatience));
      scene.daemon->Kill();
      scene.daemon->Start();
      may_go_on.release();
    }
  }
  REQUIRE(scene.statistics().backlog_messages == kMessages);

  int next = 0;
  std::string first_fault;
  std::stop_source stop;
  REQUIRE_OK(scene.MakeSubscriber({.max_outstanding_messages = 20'000, .lease = 600s})
                 .ReceiveBatches(stop.get_token(), [&](std::span<Delivery> deliveries) {
                   for (const Delivery& delivery : deliveries) {
                     const ReceivedMessage& message = delivery.message();
                     if (first_fault.empty() &&
                         (message.data() != std::to_string(next) || message.id() != ids.at(next))) {
                       first_fault = std::to_string(next) + ", published as " + ids.at(next);
                     }
                     ++next;
                   }
                   AckAll(deliveries);
                   if (next == kMessages) stop.request_stop();
                 }));
  CHECK(first_fault == std::string());
  CHECK(scene.statistics().backlog_messages == 0);
}

TEST_CASE("A broker that is down is named in one line") {
  Scene scene(kInMemory);
  scene.daemon->Kill();
  const Client client({.endpoint = scene.daemon->endpoint(), .retry_timeout = 20ms});
  const std::string line = "cannot reach the broker at " + scene.daemon->endpoint();

  Publisher publisher = client.MakePublisher("orders", {.timeout = 200ms});
  CHECK_FAILS(publisher.Publish({.data = "x"}).get().status(), "UNAVAILABLE", line);
  CHECK_FALSE(publisher.progress().first_failure->maybe_stored);
  Subscriber subscriber = client.MakeSubscriber("billing", {.reconnect_timeout = 50ms});
  CHECK_FAILS(subscriber.Pull().status(), "UNAVAILABLE", line);
  CHECK_FAILS(Receiver(subscriber).AwaitEnd(), "UNAVAILABLE", line);
}

TEST_CASE("A publisher goes on after it has given a request up") {
  const Scene scene(kInMemory);
  Publisher publisher = scene.MakePublisher({.timeout = 2s});
  REQUIRE_OK(publisher.Publish({.data = "before"}).get().status());
  scene.daemon->Freeze();
  CHECK_FAILS(publisher.Publish({.data = "unknown"}).get().status(), "DEADLINE_EXCEEDED",
              "did not answer");
  CHECK(publisher.progress().first_failure->maybe_stored);
  scene.daemon->Thaw();
  REQUIRE_OK(publisher.Publish({.data = "after"}).get().status());

  const Texts stored = scene.DrainTexts(scene.statistics().backlog_messages);
  CHECK((stored == Texts{"before", "after"} || stored == Texts{"before", "unknown", "after"}));
}

TEST_CASE("A subscriber reconnects, and its acks outlast the outage") {
  Scene scene(kOnDisk, {.enable_exactly_once_delivery = true});
  scene.Publish({"before"});
  Receiver receiver(scene.MakeSubscriber({.lease = 600s}));
  Delivery before = receiver.Next();
  scene.daemon->Kill();
  std::future<absl::Status> acked = std::move(before).AckWithResult();
  scene.daemon->Start();
  REQUIRE_OK(acked.get());
  scene.Publish({"after"});
  CHECK(receiver.Next().message().data() == "after");
}

TEST_CASE("A stop says when acks could not be delivered") {
  Scene scene(kInMemory);
  scene.Publish({"x"});
  Receiver receiver(scene.MakeSubscriber({.flush_timeout = 50ms}));
  Delivery delivery = receiver.Next();
  scene.daemon->Kill();
  std::move(delivery).Ack();
  CHECK_FAILS(receiver.Stop(), "UNAVAILABLE", "cannot reach the broker");
}

TEST_CASE("A broker that hangs does not pass for an empty subscription") {
  const Scene scene(Scene::Server::kInMemory);
  scene.Publish({"tea"});
  scene.daemon->Freeze();
  const absl::Status pulled =
      scene.MakeSubscriber().Pull({.wait = std::chrono::milliseconds{1}}).status();
  scene.daemon->Thaw();
  CHECK_FAILS(pulled, "DEADLINE_EXCEEDED", "did not answer");
}

TEST_CASE("A stream whose pings go unanswered is given up") {
  const Scene scene(kInMemory);
  scene.Publish({"x"});
  Receiver receiver(scene.MakeSubscriber({.keepalive = 1s, .reconnect_timeout = 0ms}));
  REQUIRE_OK(receiver.Next().AckWithResult().get());
  scene.daemon->Freeze();
  CHECK_FAILS(receiver.AwaitEnd(), "DEADLINE_EXCEEDED", "did not answer");
}

// The shortest lease is ten seconds of the broker's own clock. The end of a later one that is not
// renewed shows that they have passed. Meanwhile, only the answers to pings keep Tidings' stream
// from being given up.
TEST_CASE("Leases are renewed until max_lease", "[common]") {
  const Scene scene(kAny);
  scene.Publish({"renewed"});
  Receiver keeper(scene.MakeSubscriber({.lease = 10s}));
  Delivery renewed = keeper.Next();
  REQUIRE_OK(keeper.Stop());

  scene.Publish({"abandoned"});
  SubscriberOptions options{.lease = 10s, .max_lease = 0s};
  if (scene.daemon) {
    options.keepalive = 4s;
    options.reconnect_timeout = 0ms;
  }
  Receiver other(scene.MakeSubscriber(options));
  const Delivery abandoned = other.Next();
  CHECK(other.Next().message().data() == "abandoned");
  REQUIRE_OK(std::move(renewed).AckWithResult().get());
}

}  // namespace
}  // namespace tidings
