// The ending of a call that nothing has come of, and that can be made again elsewhere. No client
// sees it.
#pragma once

#include <absl/strings/cord.h>

#include "core/status.h"

namespace tidings::cluster {

inline constexpr const char* kMisdirectedType = "type.googleapis.com/tidings.peer.Misdirected";

inline absl::Status BetweenBrokers() {
  return Unavailable("the topic is moving to another broker; retry the call");
}

inline absl::Status Misdirected(absl::Status cause = BetweenBrokers()) {
  cause.SetPayload(kMisdirectedType, absl::Cord());
  return cause;
}

inline bool IsMisdirected(const absl::Status& status) {
  return status.GetPayload(kMisdirectedType).has_value();
}

inline absl::Status ForClient(absl::Status status) {
  status.ErasePayload(kMisdirectedType);
  return status;
}

}  // namespace tidings::cluster
