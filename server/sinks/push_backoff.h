#pragma once

#include <bitset>

#include "core/time.h"

namespace tidings {

// Pauses a whole subscription while its endpoint fails. With a share f of the last 50 requests
// failed, each answer is followed by a pause of 100 ms x 600^f, unless f is under 0.05. Five
// successes in a row clear the history.
class PushBackoff {
 public:
  void Record(bool succeeded, Instant now);

  // No request may start before this.
  Instant resume_at() const { return resume_at_; }

 private:
  std::bitset<50> failures_;  // The latest request is bit 0.
  Instant resume_at_;
};

}  // namespace tidings
