#include <absl/synchronization/mutex.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/connection_flags.h"
#include "client/cli/errors.h"
#include "client/cli/help.h"
#include "client/cli/invocation.h"
#include "client/cli/terminal.h"

namespace tidings::cli {
namespace {

// A standard descriptor that is closed would go to the first socket, and messages would be written
// there and acknowledged. Opened the wrong way round, it is taken and still fails.
void ReserveStandardDescriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

// gRPC opens a descriptor before main(), so this must run before any library's constructor.
[[gnu::section(".preinit_array"), gnu::used]] constexpr auto kAtStart = ReserveStandardDescriptors;

absl::Status RunCommandLine(std::vector<std::string> words) {
  if (!words.empty() && words.front() == "help") words.front() = "--help";
  Arguments arguments(RootCommand(), std::move(words));
  const Command& command = arguments.command();
  const absl::Status checked = arguments.Check();
  if (arguments.Has("version")) return Print("tidings " TIDINGS_VERSION "\n");
  if (arguments.Has("help") || (checked.ok() && command.run == nullptr)) {
    const std::string_view codes = &command == &RootCommand() ? kExitCodesHelp : "";
    return Print(fmt::format("{}{}{}", HelpText(arguments), codes.empty() ? "" : "\n", codes));
  }
  if (!checked.ok())
    return Invalid("{}; see {} --help", MessageOf(checked), arguments.CommandWords());

  TIDINGS_ASSIGN_OR_RETURN(ClientOptions connection,
                           command.needs_broker ? ChooseConnection(arguments) : ClientOptions());
  const Invocation call(std::move(arguments), std::move(connection));
  if (command.needs_broker && !command.checks_broker_itself)
    TIDINGS_RETURN_IF_ERROR(call.CheckBroker());
  return command.run(call);
}

}  // namespace
}  // namespace tidings::cli

int main(int argc, char** argv) {
  namespace cli = tidings::cli;
  std::signal(SIGPIPE, SIG_IGN);  // A write fails instead, and the command cleans up.
  // gRPC would log each failed handshake, beside the one line that explains it.
  setenv("GRPC_VERBOSITY", "NONE", /*replace=*/0);
  // Debian's Abseil has this on, which slows each of gRPC's locks.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // gRPC's threads may still be using OpenSSL when the command ends.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);

  const absl::Status status = cli::RunCommandLine({argv + 1, argv + argc});
  if (!status.ok() && status != cli::OutputClosed()) {
    cli::Note(fmt::format("tidings: {}", tidings::MessageOf(status)));
  }
  return cli::ExitCodeOf(status);
}
