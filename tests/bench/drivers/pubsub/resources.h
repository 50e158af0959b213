#pragma once

#include <cstdint>
#include <string>

#include "tests/bench/drivers/load/options.h"
#include "tests/bench/drivers/pubsub/features.h"
#include "tests/bench/drivers/pubsub/rpc.h"

namespace tidings::bench::pubsub {

inline constexpr std::uint64_t kAckDeadlineSeconds = 60;
inline constexpr std::uint64_t kMessagesPerPull = 1000;

std::string TopicPath(const Options& options, std::uint64_t topic = 0);
std::string SubscriptionPath(const Options& options, std::uint64_t topic,
                             std::uint64_t subscription, std::uint64_t shard);

// Creates the run's topics and subscriptions, and returns once they all exist. `push_url` is
// empty for pull.
void CreateResources(const Options& options, const Features& features, const std::string& push_url,
                     Channel& channel, EventLoop& loop);

}  // namespace tidings::bench::pubsub
