// Load through Google's C++ client, in the shape of the library's driver and with default batching.
// scripts/lib/clients.sh builds it against conda-forge's packages.

#include <google/cloud/common_options.h>
#include <google/cloud/credentials.h>
#include <google/cloud/pubsub/admin/subscription_admin_client.h>
#include <google/cloud/pubsub/admin/topic_admin_client.h>
#include <google/cloud/pubsub/options.h>
#include <google/cloud/pubsub/publisher.h>
#include <google/cloud/pubsub/subscriber.h>

#include <cstdlib>
#include <mutex>

#include "tests/bench/drivers/load/pacer.h"

namespace tidings::bench {
namespace {

namespace cloud = google::cloud;
namespace pubsub = google::cloud::pubsub;
namespace admin = google::cloud::pubsub_admin;

void Require(const cloud::Status& status) {
  if (!status.ok()) Fail("{}", status.message());
}

// Keeps the client on loopback, with no credentials and no search for a metadata server.
cloud::Options UseLocalServer(std::uint64_t port) {
  const std::string endpoint = fmt::format("127.0.0.1:{}", port);
  ::setenv("PUBSUB_EMULATOR_HOST", endpoint.c_str(), 1);
  ::setenv("METADATA_SERVER_DETECTION", "none", 1);
  ::setenv("CLOUDSDK_CORE_CHECK_GCE_METADATA", "false", 1);
  return cloud::Options().set<cloud::EndpointOption>(endpoint).set<cloud::UnifiedCredentialsOption>(
      cloud::MakeInsecureCredentials());
}

[[noreturn]] void Drive(Run& run) {
  const Options& options = run.options();
  const cloud::Options local = UseLocalServer(options.port);
  const pubsub::Topic topic("load", options.name);
  const pubsub::Subscription subscription("load", options.SubscriptionName(0));
  Require(admin::TopicAdminClient(admin::MakeTopicAdminConnection(local))
              .CreateTopic(topic.FullName())
              .status());
  Require(admin::SubscriptionAdminClient(admin::MakeSubscriptionAdminConnection(local))
              .CreateSubscription(subscription.FullName(), topic.FullName(), {}, 0)
              .status());

  Pacer pacer(run);
  std::mutex receiving;
  // The default concurrency is one delivery for each core, which would bound the rate.
  pubsub::Subscriber subscriber(pubsub::MakeSubscriberConnection(
      subscription, cloud::Options(local)
                        .set<pubsub::MaxOutstandingMessagesOption>(options.window)
                        .set<pubsub::MaxConcurrencyOption>(options.ack_batch)));
  const auto session =
      subscriber.Subscribe([&](const pubsub::Message& message, pubsub::AckHandler handler) {
        std::move(handler).ack();
        const std::lock_guard lock(receiving);
        pacer.Receive(message.data());
      });

  pubsub::Publisher publisher(pubsub::MakePublisherConnection(topic, local));
  pacer.Drive([&](const Batch& batch) {
    for (std::uint64_t i = 0; i < batch.size; ++i) {
      std::string data;
      run.payloads().Append(batch.Header(i), data);
      auto id = publisher.Publish(pubsub::MessageBuilder().SetData(std::move(data)).Build());
      if (i + 1 < batch.size) continue;
      id.then([&pacer, size = batch.size](cloud::future<cloud::StatusOr<std::string>> result) {
        Require(result.get().status());
        pacer.Confirm(size);
      });
    }
  });
  // The client does not say when its acks are confirmed, so the run does not wait for them.
  const std::lock_guard lock(receiving);
  run.Finish();
}

}  // namespace
}  // namespace tidings::bench

int main(int argc, char** argv) {
  tidings::bench::CommandLine flags("Load through Google's C++ client.");
  tidings::bench::Run run(tidings::bench::ParsePacedOptions(flags, argc, argv));
  tidings::bench::Drive(run);
}
