#include "tests/simulation/stories/scene.h"

namespace tidings::simulation {
namespace {

using namespace std::chrono_literals;

constexpr const char* kToGraveyard =
    "dead_letter_policy { dead_letter_topic: 'projects/shop/topics/graveyard' }";

void RequireReturnAfter(Scene& scene, Duration wait) {
  scene.Elapse(wait - 1us);
  REQUIRE(scene.Pull("billing").empty());
  scene.Elapse(1us);
  REQUIRE(scene.Pull("billing") == Payloads{"invoice"});
}

void FailAttempts(Scene& scene, int count) {
  for (int attempt = 0; attempt < count; ++attempt) {
    REQUIRE(scene.Pull("billing") == Payloads{"invoice"});
    scene.Nack("invoice");
  }
}

std::string DeliveryCountOfDeadLetter(Scene& scene) {
  REQUIRE(scene.Pull("undertaker") == Payloads{"invoice"});
  return scene.Last("invoice").message.attributes().at("CloudPubSubDeadLetterSourceDeliveryCount");
}

TEST_CASE("A pulled message comes back unless it is acknowledged") {
  Scene scene;
  scene.Subscribe("billing", "ack_deadline_seconds: 20");
  scene.Publish("invoice");
  REQUIRE(scene.Pull("billing") == Payloads{"invoice"});

  SECTION("silence brings it back at the deadline, not before") { RequireReturnAfter(scene, 20s); }
  SECTION("a new deadline counts from now, and can be the earlier one") {
    scene.Elapse(5s);
    const Duration deadline = GENERATE(3s, 600s);
    scene.ChangeLease("invoice", deadline);
    RequireReturnAfter(scene, deadline);
  }
  SECTION("a late ack counts, and survives a crash") {
    scene.Elapse(1min);
    scene.Ack("invoice");
    scene.CrashAndRecover();
    CHECK(scene.Pull("billing").empty());
  }
}

TEST_CASE("An exactly-once lease runs on through a crash") {
  Scene scene;
  scene.Subscribe("billing", "enable_exactly_once_delivery: true");
  scene.Publish("invoice");
  REQUIRE(scene.Pull("billing") == Payloads{"invoice"});
  scene.CrashAndRecover(15s);
  RequireReturnAfter(scene, 45s);
}

TEST_CASE("An exactly-once ack that overtakes an earlier one waits a moment for it") {
  Scene scene;
  scene.Subscribe("billing", "enable_exactly_once_delivery: true enable_message_ordering: true");
  scene.Publish("first", "ordering_key: 'k'");
  scene.Publish("second", "ordering_key: 'k'");
  REQUIRE(scene.Pull("billing") == Payloads{"first", "second"});
  std::optional<std::size_t> refusals;
  Broker& broker = scene.world().broker();
  broker.ChangeLeases(
      RequireOk(broker.FindSubscription(Scene::NameOf(ResourceKind::kSubscription, "billing"))),
      {{scene.Last("second").ack_id}}, [&](const absl::StatusOr<std::vector<Refusal>>& answer) {
        if (answer.ok()) refusals = answer->size();
      });
  REQUIRE(scene.world().runtime().Settle());
  scene.Elapse(249ms);
  REQUIRE_FALSE(refusals.has_value());

  SECTION("it counts once that has come") {
    scene.Ack("first");
    CHECK(refusals == 0);
  }
  SECTION("it is refused if that does not come") {
    scene.Elapse(1ms);
    CHECK(refusals == 1);
  }
}

TEST_CASE("A retry waits twice as long as the last, up to the maximum") {
  const auto [minimum, waits] = GENERATE(
      table<int, std::vector<Duration>>({{2, {2s, 4s, 8s, 10s, 10s}}, {0, {100ms, 200ms, 400ms}}}));
  Scene scene;
  scene.Subscribe("billing", fmt::format("retry_policy {{ minimum_backoff {{ seconds: {} }} "
                                         "maximum_backoff {{ seconds: 10 }} }}",
                                         minimum));
  scene.Publish("invoice");
  if (minimum == 0) FailAttempts(scene, 1);  // The first retry is then at once.
  REQUIRE(scene.Pull("billing") == Payloads{"invoice"});
  for (const Duration wait : waits) {
    scene.Nack("invoice");
    RequireReturnAfter(scene, wait);
  }
}

TEST_CASE("A backoff counts from the deadline, and holds up only its own key") {
  Scene scene;
  scene.Subscribe("billing", "enable_message_ordering: true retry_policy {}");
  scene.Publish("invoice", "ordering_key: 'ann'");
  REQUIRE(scene.Pull("billing") == Payloads{"invoice"});
  scene.Elapse(15s);
  scene.Publish("reminder", "ordering_key: 'ann'");
  scene.Publish("receipt", "ordering_key: 'bob'");
  CHECK(scene.Pull("billing") == Payloads{"receipt"});
  scene.Elapse(5s);
  CHECK(scene.Pull("billing") == Payloads{"invoice", "reminder"});
}

TEST_CASE("A message that fails its last attempt goes to the dead-letter topic") {
  Scene scene;
  RequireOk(scene.CreateTopic("graveyard"));
  scene.Subscribe("undertaker", "", "graveyard");
  scene.Subscribe("billing", kToGraveyard);
  scene.Publish("invoice");
  FailAttempts(scene, 4);

  SECTION("at its deadline, with nobody pulling, and with a count that outlives a crash") {
    scene.CrashAndRecover();
    REQUIRE(scene.Pull("billing") == Payloads{"invoice"});
    scene.Elapse(10s - 1us);
    REQUIRE(scene.Pull("undertaker").empty());
    scene.Elapse(1us);
    CHECK(DeliveryCountOfDeadLetter(scene) == "5");
  }
  SECTION("once that topic is back and would keep it") {
    scene.DeleteSubscription("undertaker");
    scene.DeleteTopic("graveyard");
    FailAttempts(scene, 2);
    CHECK_THAT(scene.log(), Catch::Contains("Dead letters stay on"));
    RequireOk(scene.CreateTopic("graveyard"));
    FailAttempts(scene, 1);
    scene.Subscribe("undertaker", "", "graveyard");
    FailAttempts(scene, 1);
    CHECK(DeliveryCountOfDeadLetter(scene) == "8");
  }
  CHECK(scene.Pull("billing").empty());
}

}  // namespace
}  // namespace tidings::simulation
