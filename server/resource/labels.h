// Labels. Those that start "tidings-" are options that the broker itself reads.
#pragma once

#include <absl/status/status.h>

#include <chrono>
#include <string>

#include "server/resource/names.h"
#include "server/resource/pubsub.h"

namespace tidings {

using Labels = google::protobuf::Map<std::string, std::string>;

inline constexpr const char* kDedupWindowLabel = "tidings-dedup-window";
inline constexpr const char* kPushFormatLabel = "tidings-push-format";

// Checks the number and syntax of labels, and that each option exists for `kind` and has a value
// that it can use.
absl::Status CheckLabels(ResourceKind kind, const Labels& labels);

// How long a checked topic remembers de-duplication ids. Zero means not at all.
std::chrono::seconds DedupWindowOf(const pubsub::Topic& topic);

// Whether a subscription asks for its pushes as CloudEvents.
bool PushesCloudEvents(const pubsub::Subscription& subscription);

}  // namespace tidings
