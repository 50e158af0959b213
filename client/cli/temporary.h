// Resources that exist for one run of a command.
#pragma once

#include <tidings/admin.h>

#include <functional>
#include <string>
#include <string_view>

namespace tidings::cli {

// Such as "tidings-tail-5f3a09c1d2e4".
std::string TemporaryName(std::string_view command);

// These create the resource, run `body`, and delete the resource however that ends.

// Should the command be killed, the subscription keeps little, and expires.
absl::Status WithTemporarySubscription(const Admin& admin, Subscription subscription,
                                       const std::function<absl::Status()>& body);

absl::Status WithTemporaryTopic(const Admin& admin, const std::string& name,
                                const std::function<absl::Status()>& body);

}  // namespace tidings::cli
