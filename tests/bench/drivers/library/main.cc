// Load through the public client library, as a user would write it: one Publish() for each message
// with default batching, and one handler call and Ack() for each delivery.

#include <thread>

#include "tests/bench/drivers/load/pacer.h"
#include "tidings/admin.h"
#include "tidings/client.h"

namespace tidings::bench {
namespace {

void Require(const absl::Status& status) {
  if (!status.ok()) Fail("{}", status.ToString());
}

[[noreturn]] void Drive(Run& run) {
  const Options& options = run.options();
  const Client client({.endpoint = fmt::format("127.0.0.1:{}", options.port), .project = "load"});
  const std::string subscription = options.SubscriptionName(0);
  const Admin admin = client.MakeAdmin();
  Require(admin.CreateTopic({.name = options.name}).status());
  Require(admin.CreateSubscription({.name = subscription, .topic = options.name}).status());

  Pacer pacer(run);
  std::jthread receiver([&](const std::stop_token& stop) {
    Require(client.MakeSubscriber(subscription, {.max_outstanding_messages = options.window})
                .Receive(stop, [&](Delivery delivery) {
                  pacer.Receive(delivery.message().data());
                  std::move(delivery).Ack();
                }));
  });

  Publisher publisher = client.MakePublisher(options.name);
  Message message{.data = std::string(options.payload_bytes, '\0')};
  pacer.Drive([&](const Batch& batch) {
    for (std::uint64_t i = 0; i < batch.size; ++i) {
      run.payloads().Write(batch.Header(i), message.data.data());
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

}  // namespace
}  // namespace tidings::bench

int main(int argc, char** argv) {
  tidings::bench::CommandLine flags("Load through Tidings' client library.");
  tidings::bench::Run run(tidings::bench::ParsePacedOptions(flags, argc, argv));
  tidings::bench::Drive(run);
}
