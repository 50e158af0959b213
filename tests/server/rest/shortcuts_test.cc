// The JSON that the busiest calls read and write without Protobuf's library, against that library.
#include <google/protobuf/util/json_util.h>

#include <catch2/catch.hpp>

#include "server/rest/plain_requests.h"
#include "server/rest/pull_json.h"
#include "tests/support/dice.h"

namespace tidings::rest {
namespace {

using google::pubsub::v1::AcknowledgeRequest;
using google::pubsub::v1::PullResponse;

std::string AnyText(Dice& dice) {
  const auto rare = std::to_array<std::string_view>({"é", "\u2028", "\U0001F375", "\u00AD"});
  std::string text;
  for (std::uint64_t left = dice.Below(4); left > 0; --left) {
    if (dice.OneIn(8)) {
      text += rare.at(dice.Below(rare.size()));
    } else {
      text += static_cast<char>(dice.Below(128));
    }
  }
  return text;
}

PullResponse AnyPullResponse(Dice& dice) {
  PullResponse response;
  for (std::uint64_t left = dice.Below(4); left > 0; --left) {
    auto& received = *response.add_received_messages();
    received.set_ack_id(AnyText(dice));
    received.set_delivery_attempt(static_cast<int>(dice.Below(3)));
    auto& message = *received.mutable_message();
    message.set_data(dice.Noise(dice.Below(8)));
    if (dice.OneIn(2)) (*message.mutable_attributes())[AnyText(dice)] = AnyText(dice);
    message.set_message_id(AnyText(dice));
    message.set_ordering_key(AnyText(dice));
    message.mutable_publish_time()->set_seconds(static_cast<std::int64_t>(dice.Below(2)) << 30);
    message.mutable_publish_time()->set_nanos(static_cast<int>(dice.Below(3)) * 500'000);
  }
  return response;
}

TEST_CASE("A pull's response is printed as Protobuf prints it") {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = GENERATE(false, true);
  Dice dice(1);
  for (int round = 0; round < 2000; ++round) {
    const PullResponse response = AnyPullResponse(dice);
    std::string expected;
    REQUIRE(MessageToJsonString(response, &expected, options).ok());
    REQUIRE(PullResponseJson(response, options.add_whitespace) == expected);
  }
}

TEST_CASE("The printer of a pull's response knows every field of the API") {
  CHECK(PullResponse::descriptor()->field_count() == 1);
  CHECK(google::pubsub::v1::ReceivedMessage::descriptor()->field_count() == 3);
  CHECK(google::pubsub::v1::PubsubMessage::descriptor()->field_count() == 5);
}

TEST_CASE("Only a plain list of ack ids takes the shortcut") {
  const auto& type = *AcknowledgeRequest::descriptor();
  AcknowledgeRequest expected;
  expected.set_subscription("billing");
  for (const char* id : {"a", "", "é"}) expected.add_ack_ids(id);
  const auto plain = DecodePlainRequest(type, "billing", R"({"ackIds": ["a", "", "\u00e9"]})");
  CHECK(plain.value_or(Bytes()).view() == expected.SerializeAsString());

  for (const char* other : {R"({"ackIds": [1]})", R"({"ackIds": "a"})", R"({"ackIds": ["a"])",
                            R"({"ackIds": ["a"], "subscription": "other"})", R"({"messages": []})"})
    CHECK(!DecodePlainRequest(type, "billing", other));
}

}  // namespace
}  // namespace tidings::rest
