// The flags that set a subscription's fields, with gcloud's names.
#pragma once

#include <absl/status/statusor.h>
#include <tidings/resources.h>

#include <vector>

#include "client/cli/invocation.h"

namespace tidings::cli {

std::vector<Flag> SubscriptionCreateFlags();
std::vector<Flag> SubscriptionUpdateFlags();

// Sets what can be updated, and returns the fields that the flags name. Within a policy, what no
// flag names stays as it is.
absl::StatusOr<std::vector<SubscriptionField>> ApplySubscriptionFlags(const Invocation& call,
                                                                      Subscription& subscription);

}  // namespace tidings::cli
