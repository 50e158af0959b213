#pragma once

#include <string>

#include "server/daemon/settings.h"

namespace tidings {

// Applies a YAML file of settings. An error names the file and the line.
absl::Status ApplySettingsFile(const std::string& path, Settings& settings);

}  // namespace tidings
