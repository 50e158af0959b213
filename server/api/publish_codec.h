// Publish on the wire. One scan checks a request and finds its messages; none becomes an object.
#pragma once

#include <absl/strings/cord.h>

#include <span>
#include <string>

#include "server/topic/publication.h"

namespace tidings {

struct ScannedPublish {
  std::string topic;  // Not checked.
  Publication publication;
  // Messages with different ordering keys. It counts only once the topic is known to exist.
  absl::Status key_conflict;
};

// Checks every limit on messages. The publication usually shares the request's buffer.
absl::StatusOr<ScannedPublish> ScanPublishRequest(const Bytes& request);

// The same, but the publication has a number, and its messages may be none or differ in key.
absl::StatusOr<ScannedPublish> ScanStreamingPublishRequest(const Bytes& request);

absl::Cord EncodePublishResponse(std::span<const MessageId> ids);

}  // namespace tidings
