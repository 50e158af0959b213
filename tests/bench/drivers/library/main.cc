// Load through the public client library, as a user would write it: one Publish() for each message
// with default batching, and one handler call and Ack() for each delivery.

#include <thread>

#include "tests/bench/drivers/load/pacer.h"
#include "tests/bench/drivers/pubsub/delivery_check.h"
#include "tests/bench/drivers/pubsub/resources.h"
#include "tidings/client.h"

namespace tidings::bench {
namespace {

void Require(const absl::Status& status) {
  if (!status.ok()) Fail("{}", status.ToString());
}

void CreateResources(const Options& options, const pubsub::Features& features) {
  pubsub::EventLoop loop;
  pubsub::Channel channel(options, features, loop);
  pubsub::CreateResources(options, features, /*push_url=*/"", channel, loop);
}

[[noreturn]] void Drive(Run& run, const pubsub::Features& features) {
  const Options& options = run.options();
  CreateResources(options, features);
  const Client client({.endpoint = fmt::format("127.0.0.1:{}", options.port),
                       .project = "load",
                       .ca_file = features.ca_file,
                       .key_file = features.key_file});
  const pubsub::OrderingKeys keys(features.keys, options.batch);
  pubsub::DeliveryCheck check(run, features, keys, /*subscription=*/0);

  Pacer pacer(run);
  std::jthread receiver([&](const std::stop_token& stop) {
    Require(client
                .MakeSubscriber(options.SubscriptionName(0),
                                {.max_outstanding_messages = options.window})
                .Receive(stop, [&](Delivery delivery) {
                  const ReceivedMessage& message = delivery.message();
                  check.Receive({.data = message.data(),
                                 .ordering_key = message.ordering_key(),
                                 .attribute_count =
                                     message.has_attributes() ? message.attributes().size() : 0});
                  pacer.Received();
                  std::move(delivery).Ack();
                }));
  });

  Publisher publisher = client.MakePublisher(options.name);
  const pubsub::Records records(options, features.records);
  Message message;
  for (const auto& attribute : features.FixedAttributes()) message.attributes.insert(attribute);
  pacer.Drive([&](const Batch& batch) {
    if (features.ordered()) message.ordering_key = keys.NameOf(keys.KeyOf(batch.first));
    for (std::uint64_t i = 0; i < batch.size; ++i) {
      message.data.resize(records.SizeWith(run.payloads().SizeOf(batch.first + i)));
      records.Write(run.payloads(), batch.Header(i), message.data.data());
      if (i + 1 < batch.size) {
        publisher.Publish(message);
        continue;
      }
      // Results come in order, so the last stands for all. Flush() reports any other's failure.
      publisher.Publish(message, [&pacer, size = batch.size](const absl::StatusOr<MessageId>& id) {
        Require(id.status());
        pacer.Confirm(size);
      });
    }
  });
  Require(publisher.Flush());
  receiver.request_stop();
  receiver.join();
  run.Finish();
}

[[noreturn]] void DriveAsTold(int argc, char** argv) {
  CommandLine flags("Load through Tidings' client library.");
  pubsub::Features features;
  features.AddMessageFlags(flags);
  Run run(ParsePacedOptions(flags, argc, argv));
  Drive(run, features);
}

}  // namespace
}  // namespace tidings::bench

int main(int argc, char** argv) { tidings::bench::DriveAsTold(argc, argv); }
