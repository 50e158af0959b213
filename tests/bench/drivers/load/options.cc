#include "tests/bench/drivers/load/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/load/payloads.h"

namespace tidings::bench {
namespace {

void Validate(const Options& options) {
  if (options.name.empty()) Fail("--name must not be empty");
  if (options.port == 0 || options.port > std::numeric_limits<std::uint16_t>::max()) {
    Fail("--port is required, from 1 to 65535");
  }
  if (options.payload_bytes < sizeof PayloadHeader::sequence) {
    Fail("--size must be at least {}", sizeof PayloadHeader::sequence);
  }
  if (options.payload_bytes < sizeof(PayloadHeader) &&
      (options.open_loop() || options.mixed_sizes)) {
    Fail("--rate and --mixed need a --size of at least {}", sizeof(PayloadHeader));
  }
  if (std::min({options.batch, options.requests_in_flight, options.count, options.topics,
                options.subscriptions, options.window, options.ack_batch}) == 0) {
    Fail("--batch, --inflight, --count, --topics, --subs, --window and --ack-batch start at 1");
  }
}

}  // namespace

std::string Options::TopicName(std::uint64_t topic) const {
  return topic == 0 ? name : fmt::format("{}-t{}", name, topic);
}

std::string Options::SubscriptionName(std::uint64_t index, std::uint64_t topic) const {
  return fmt::format("{}-sub{}", TopicName(topic), index);
}

Options ParseOptions(CommandLine& flags, int argc, char** argv) {
  Options options;
  std::string mode = "both";
  flags.Add("--port", options.port, "Server port; the host is always 127.0.0.1");
  flags.Add("--mode", mode,
            "both; publish: no consumer; drain: consume the --count messages that publish left");
  flags.Add("--name", options.name, "Topic name and subscription prefix; new for each run");
  flags.Add("--size", options.payload_bytes, "Payload bytes");
  flags.Add(
      "--mixed", options.mixed_sizes,
      "Sizes from about 16 bytes to --size: each is four times the last, and half as frequent");
  flags.Add("--batch", options.batch, "Messages per publish request");
  flags.Add("--inflight", options.requests_in_flight, "Closed loop: publish requests in flight");
  flags.Add("--count", options.count, "Most messages to publish");
  flags.Add("--seconds", options.seconds, "Longest time to publish");
  flags.Add("--rate", options.rate,
            "Open loop: msg/s, with latency from the intended send time; 0 for a closed loop");
  flags.Add("--max-lag", options.max_lag,
            "Closed loop: most messages ahead of the slowest consumer");
  flags.Add("--topics", options.topics, "Topics, which take the requests in turn");
  flags.Add("--subs", options.subscriptions, "Subscriptions a topic; each must get every message");
  flags.Add("--window", options.window, "Consumer flow control, in messages per subscription");
  flags.Add("--ack-batch", options.ack_batch, "Most messages per ack request");
  flags.Add("--ack-delay-ms", options.ack_delay_ms, "How long a partial batch of acks waits");
  flags.Add("--nap-us", options.nap_us,
            "Socket drivers: pause before waiting for input, so that reads are larger");
  flags.Add("--timeout", options.timeout_seconds, "Fail if the run takes more seconds than this");
  flags.Add("--await-go", options.awaits_go,
            "Once set up, print \"ready\" and wait for standard input to end");
  flags.Parse(argc, argv);

  if (mode != "both" && mode != "publish" && mode != "drain") {
    Fail("--mode is {}; use both, publish or drain", mode);
  }
  Validate(options);
  options.publishes = mode != "drain";
  options.consumes = mode != "publish";
  // Neither side may wait for more than the other is allowed to give.
  options.max_lag = std::max(options.max_lag, options.batch);
  options.ack_batch = std::min(options.ack_batch, (options.window + 3) / 4);
  return options;
}

}  // namespace tidings::bench
