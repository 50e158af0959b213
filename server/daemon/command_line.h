#pragma once

#include <optional>

#include "server/daemon/settings.h"

namespace tidings {

// Gathers the settings: a flag beats a variable, which beats the file, which beats the default.
// Gives nothing if the flags asked only for text, such as the help, which it has then printed.
absl::StatusOr<std::optional<Settings>> ReadSettings(int argc, const char* const* argv);

}  // namespace tidings
