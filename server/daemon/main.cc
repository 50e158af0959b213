#include <cstdlib>

#include "server/daemon/command_line.h"
#include "server/daemon/daemon.h"

int main(int argc, char** argv) {
  const auto settings = tidings::ReadSettings(argc, argv);
  absl::Status status = settings.status();
  if (const auto given = settings.value_or(std::nullopt)) status = tidings::RunDaemon(*given);
  if (status.ok()) return EXIT_SUCCESS;
  fmt::print(stderr, "tidingsd: {}\n", tidings::MessageOf(status));
  return EXIT_FAILURE;
}
