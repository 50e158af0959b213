#pragma once

#include "server/daemon/settings.h"

namespace tidings {

// Serves until SIGTERM or SIGINT, then lets the calls under way finish. An error means that it
// could not start.
absl::Status RunDaemon(const Settings& settings);

}  // namespace tidings
