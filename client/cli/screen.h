#pragma once

#include <absl/status/status.h>
#include <termios.h>

#include <optional>
#include <string_view>
#include <thread>

#include "client/cli/interruption.h"

namespace tidings::cli {

// The whole terminal, which is given back as it was. The key q triggers the interruption.
class Screen {
 public:
  explicit Screen(Interruption& interruption);
  ~Screen();

  // Replaces what is shown with as many of these lines as fit.
  absl::Status Show(std::string_view lines) const;

 private:
  Interruption& interruption_;
  std::optional<termios> saved_;
  std::thread key_reader_;
};

}  // namespace tidings::cli
