#include "tests/bench/drivers/pubsub/rest_subscriber.h"

#include <absl/strings/escaping.h>
#include <simdjson.h>

#include <string>
#include <string_view>

#include "tests/bench/drivers/pubsub/delivery_check.h"
#include "tests/bench/drivers/pubsub/http.h"
#include "tests/bench/drivers/pubsub/resources.h"

namespace tidings::bench::pubsub {
namespace {

// Checks a ReceivedMessage, and returns its ack id. `data` is a buffer.
std::string_view ReceiveJson(simdjson::dom::element received, DeliveryCheck& check,
                             std::string& data) {
  std::string_view ack_id;
  std::string_view base64;
  simdjson::dom::object message;
  if (received["ackId"].get(ack_id) || received["message"].get(message) ||
      message["data"].get(base64) || !absl::Base64Unescape({base64.data(), base64.size()}, &data)) {
    Fail("a pull returned {}", simdjson::minify(received));
  }
  Delivered delivery{.data = data};
  if (std::string_view key; !message["orderingKey"].get(key)) delivery.ordering_key = key;
  if (simdjson::dom::object attributes; !message["attributes"].get(attributes)) {
    delivery.attribute_count = attributes.size();
  }
  check.Receive(delivery);
  return ack_id;
}

}  // namespace

void PullAllThroughRest(Run& run, const Features& features, const OrderingKeys& keys) {
  const std::string subscription = SubscriptionPath(run.options(), 0, 0, 0);
  std::string pull;
  WritePost(subscription + ":pull", pull,
            [&] { pull += fmt::format(R"({{"maxMessages":{}}})", kMessagesPerPull); });
  DeliveryCheck check(run, features, keys, 0);
  Connection puller(run.options());
  Connection acker(run.options());
  simdjson::dom::parser parser;
  std::string data;
  bool ack_in_flight = false;

  puller.Send(pull);
  while (!run.EveryoneReceivedAll()) {
    if (!puller.AwaitInput(kRetryInterval)) continue;
    const std::string_view body = ReadSuccess(puller);
    puller.Send(pull);  // The next is on its way while this one is parsed.
    simdjson::dom::object response;
    if (parser.parse(body.data(), body.size()).get(response)) Fail("a pull returned {}", body);
    simdjson::dom::array messages;
    if (response["receivedMessages"].get(messages) || messages.size() == 0) continue;

    std::string& ack = acker.output();
    WritePost(subscription + ":acknowledge", ack, [&] {
      ack += R"({"ackIds":[)";
      for (const simdjson::dom::element received : messages) {
        ack.append(1, '"').append(ReceiveJson(received, check, data)).append(R"(",)");
      }
      ack.back() = ']';
      ack += '}';
    });
    if (ack_in_flight) ReadSuccess(acker);
    acker.Flush();
    ack_in_flight = true;
  }
  if (ack_in_flight) ReadSuccess(acker);
}

}  // namespace tidings::bench::pubsub
