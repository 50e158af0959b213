// Moments as RFC 3339 text, rounded down.
#pragma once

#include <string>

#include "core/time.h"

namespace tidings {

// Such as "2027-01-02T09:30:00Z".
std::string UtcText(WallTime time);

// Such as "2027-01-02T09:30:00.250000Z".
std::string UtcTextWithMicros(WallTime time);

}  // namespace tidings
