// A subscriber's bookkeeping, with no broker and a clock of the test's own.

#include "client/src/desk.h"

#include "client/src/protocol.h"
#include "tests/client/support/scene.h"

namespace tidings {
namespace {

using namespace std::chrono_literals;

// Each message's data and ack id are its name, and its key is the name's first letter.
std::shared_ptr<Arrival> ArrivalOf(const Texts& names, bool exactly_once = false) {
  std::string response;
  for (const std::string& name : names) {
    std::string message;
    wire::AppendBytesField(message, protocol::PubsubMessage::kData, name);
    wire::AppendBytesField(message, protocol::PubsubMessage::kOrderingKey, name.substr(0, 1));
    std::string received;
    wire::AppendBytesField(received, protocol::Pull::kAckId, name);
    wire::AppendBytesField(received, protocol::Pull::kMessage, message);
    wire::AppendBytesField(response, protocol::Pull::kReceivedMessages, received);
  }
  std::shared_ptr<Arrival> arrival = Arrival::Decode(response).value();
  arrival->ordered = true;
  arrival->exactly_once = exactly_once;
  return arrival;
}

struct DeskFixture {
  DeskFixture() {
    REQUIRE(desk.Open([] {}));
  }

  // Plays the settler. Returns the ids that would go to the broker in one call.
  Texts Send(Settlement::Kind kind, const Verdict& verdict = {}) {
    SettlementQueue::Appetites appetites{};
    appetites[kind] = Appetite::kAnything;
    const std::optional<Settlement> taken = desk.TakeSettlement(appetites);
    Texts ids;
    if (!taken) return ids;
    protocol::ForEachBytes(taken->ids, taken->id_field(),
                           [&](std::string_view id) { ids.emplace_back(id); });
    desk.Finish(*taken, verdict);
    return ids;
  }

  Texts RenewedAt(Clock::duration elapsed) {
    desk.RenewLeases(start + elapsed);
    return Send(Settlement::kRenewal);
  }

  void Ack(const Leased& message) {
    LeasedMessage* const one = message.get();
    desk.Ack({&one, 1}, nullptr);
  }

  const Instant start = Instant() + 1h;
  Desk desk{{.max_outstanding_messages = 4, .lease = 20s, .max_lease = 35s}, [] {}};
};

TEST_CASE_METHOD(DeskFixture, "Unsettled leases are renewed when half over, until max_lease") {
  desk.Buffer(ArrivalOf({"a1", "b1"}), start);
  CHECK(RenewedAt(9s).empty());
  CHECK(RenewedAt(10s) == Texts{"a1", "b1"});
  Ack(desk.Next(""));
  CHECK(RenewedAt(19s).empty());
  CHECK(RenewedAt(20s) == Texts{"b1"});
  CHECK(RenewedAt(30s) == Texts{"b1"});
  CHECK(RenewedAt(40s).empty());
  Ack(desk.Next("a"));
  CHECK(desk.RenewLeases(start + 41s) == kNever);
}

TEST_CASE_METHOD(DeskFixture, "A pulled message is renewed within the shortest ack deadline") {
  desk.Keep(ArrivalOf({"a1"}), start);
  CHECK(RenewedAt(5s) == Texts{"a1"});
}

TEST_CASE_METHOD(DeskFixture, "A key waits for its handler, and a nack drops its later messages") {
  desk.Buffer(ArrivalOf({"a1", "a2", "b1", "b2"}), start);
  desk.Buffer(ArrivalOf({"a3", "c1"}), start);
  CHECK_FALSE(desk.WantsMore());
  const Leased a1 = desk.Next("");
  CHECK(desk.Next("")->ack_id == "b1");
  desk.Return(Settlement::kNack, *a1);
  CHECK(Send(Settlement::kNack) == Texts{"a1", "a2", "a3"});
  CHECK(desk.Next("a")->ack_id == "c1");
  CHECK(desk.Next("b")->ack_id == "b2");
  CHECK(desk.WantsMore());
}

TEST_CASE_METHOD(DeskFixture, "A server that ignores flow control cannot overfill the handlers") {
  desk.Buffer(ArrivalOf({"a1", "a2", "a3", "a4", "a5", "a6"}), start);
  const std::vector<Leased> batch = desk.NextBatch();
  REQUIRE(batch.size() == 4);
  Ack(batch.front());
  CHECK(desk.NextBatch().size() == 1);
}

TEST_CASE_METHOD(DeskFixture,
                 "An exactly-once message whose receipt is refused is not handed out") {
  desk.Buffer(ArrivalOf({"a1", "a2", "b1"}, /*exactly_once=*/true), start);
  auto next = std::async(std::launch::async, [this] { return desk.Next(""); });
  CHECK(next.wait_for(20ms) == std::future_status::timeout);
  CHECK(Send(Settlement::kReceipt, {.refused = {"a1"}}) == Texts{"a1", "a2", "b1"});
  CHECK(next.get()->ack_id == "b1");
  CHECK(Send(Settlement::kGiveBack) == Texts{"a1", "a2"});
}

TEST_CASE("A response that is cut short is refused") {
  std::string response = ArrivalOf({"a1"})->bytes;
  response.pop_back();
  CHECK_FAILS(Arrival::Decode(response).status(), "DATA_LOSS", "malformed");
}

}  // namespace
}  // namespace tidings
