// The google.pubsub.v1 driver, for Tidings and Google's emulator. It shares no code with Tidings:
// it uses gRPC's generic stub, on one event-loop thread.

#include <cstdlib>
#include <optional>
#include <thread>
#include <utility>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/load/run.h"
#include "tests/bench/drivers/pubsub/features.h"
#include "tests/bench/drivers/pubsub/publisher.h"
#include "tests/bench/drivers/pubsub/push_endpoint.h"
#include "tests/bench/drivers/pubsub/resources.h"
#include "tests/bench/drivers/pubsub/rest_publisher.h"
#include "tests/bench/drivers/pubsub/rest_subscriber.h"
#include "tests/bench/drivers/pubsub/subscriber.h"

namespace tidings::bench::pubsub {
namespace {

[[noreturn]] void Drive(Run& run, const Features& features) {
  const Options& options = run.options();
  const OrderingKeys keys(features.keys, options.batch);
  EventLoop loop;
  Channel channel(options, features, loop);
  std::optional<PushEndpoint> endpoint;
  const std::string push_url = features.push ? endpoint.emplace(run, keys).url() : "";
  if (options.publishes && !features.existing) {
    CreateResources(options, features, push_url, channel, loop);
  }
  if (features.setup_only) std::_Exit(EXIT_SUCCESS);
  Publisher publisher(run, features, keys, channel, loop);
  Subscriber subscriber(run, features, keys, loop);
  std::optional<RestPublisher> rest_publisher;
  if (features.rest) rest_publisher.emplace(run, features, keys);
  if (options.publishes) subscriber.AwaitStreams();

  run.Start();
  if (options.publishes && options.open_loop()) {
    std::thread(&Publisher::PublishOnSchedule, &publisher).detach();
  }
  if (rest_publisher) std::thread(&RestPublisher::PublishAll, &*rest_publisher).detach();
  if (features.rest_pull) PullAllThroughRest(run, features, keys);
  while (true) {
    if (!options.open_loop() && !features.rest) publisher.PublishWhileRoom();
    if (subscriber.Advance() && run.ConfirmedAll()) run.Finish();
    loop.Step();
  }
}

[[noreturn]] void Main(int argc, char** argv) {
  CommandLine flags(
      "Load for a google.pubsub.v1 server over gRPC: CreateTopic, CreateSubscription,\n"
      "pipelined Publish, StreamingPull and batched unary Acknowledge.");
  Features features;
  features.AddFlags(flags);
  Options options = ParseOptions(flags, argc, argv);
  if (features.streams == 0 || features.connections == 0) {
    Fail("--streams and --conns must be at least 1");
  }
  if (features.ordered() && features.sharded()) {
    Fail("order across shards cannot be verified; use --keys or --shards, not both");
  }
  if (features.push && (options.subscriptions != 1 || !options.publishes || !options.consumes)) {
    Fail("--push needs one subscription, and a run that both publishes and consumes");
  }
  const bool has_records = !features.records.empty();
  if (features.rest &&
      (features.sharded() || features.dedup || options.open_loop() || !options.publishes)) {
    Fail("--rest publishes in a closed loop, without --shards or --dedup");
  }
  if (features.rest_pull && (!features.rest || features.push || !options.consumes ||
                             options.topics * options.subscriptions != 1)) {
    Fail("--rest-pull needs --rest, and one subscription to pull from");
  }
  if (features.transform && !features.records.ends_with("json")) {
    Fail("--transform needs --records in JSON");
  }
  if (features.shuffle_acks && features.ordered()) Fail("use --shuffle-acks or --keys, not both");
  if (options.topics > 1 && features.ordered()) Fail("--keys takes one topic");
  if (features.rest && !features.ca_file.empty()) Fail("--rest has no TLS");
  if (features.push && has_records) Fail("use --push or --records, not both");
  // A key's next messages wait for the acks of its last ones.
  if (features.ordered()) options.ack_delay_ms = 0;

  Run run(std::move(options));
  Drive(run, features);
}

}  // namespace
}  // namespace tidings::bench::pubsub

int main(int argc, char** argv) { tidings::bench::pubsub::Main(argc, argv); }
