#pragma once

#include <cstdint>
#include <string>

#include "tests/bench/drivers/load/command_line.h"

namespace tidings::bench {

// The shape of the load, as every driver understands it. ParseOptions() describes each field.
struct Options {
  std::uint64_t port = 0;
  std::string name = "load";
  bool publishes = true;
  bool consumes = true;

  std::uint64_t payload_bytes = 1024;
  bool mixed_sizes = false;
  std::uint64_t batch = 100;
  std::uint64_t requests_in_flight = 16;
  std::uint64_t count = 2'000'000;
  double seconds = 5;
  double rate = 0;
  std::uint64_t max_lag = 50'000;

  std::uint64_t topics = 1;
  std::uint64_t subscriptions = 1;
  std::uint64_t window = 20'000;
  std::uint64_t ack_batch = 1000;
  double ack_delay_ms = 10;
  std::uint64_t nap_us = 0;

  double timeout_seconds = 40;
  bool awaits_go = false;

  bool open_loop() const { return rate > 0; }
  std::uint64_t TopicOf(std::uint64_t sequence) const { return sequence / batch % topics; }
  std::string TopicName(std::uint64_t topic) const;
  std::string SubscriptionName(std::uint64_t index, std::uint64_t topic = 0) const;
};

// Adds the common flags to the driver's own and parses them all. Fails the run on a mistake.
Options ParseOptions(CommandLine& flags, int argc, char** argv);

}  // namespace tidings::bench
