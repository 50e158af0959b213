// The model's configurations: chosen at random, and to and from the API's.
#pragma once

#include "server/resource/pubsub.h"
#include "tests/simulation/model/facts.h"
#include "tests/simulation/world/random.h"

namespace tidings::simulation {

TopicConfig RandomTopicConfig(Random& random);
SubscriptionConfig RandomSubscriptionConfig(Random& random);

// Chooses one of the settings that can be updated anew.
void Vary(SubscriptionConfig& config, Random& random);

// These set every field that the model knows of, and can be updated.
pubsub::UpdateTopicRequest UpdateTo(const std::string& name, const TopicConfig& config);
pubsub::UpdateSubscriptionRequest UpdateTo(const std::string& name,
                                           const SubscriptionConfig& config);

TopicConfig ConfigOf(const pubsub::Topic& topic);
SubscriptionConfig ConfigOf(const pubsub::Subscription& subscription);

std::string Describe(const TopicConfig& config);
std::string Describe(const SubscriptionConfig& config);

}  // namespace tidings::simulation
