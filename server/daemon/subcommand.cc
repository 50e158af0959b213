#include "server/daemon/subcommand.h"

#include "server/daemon/completion_command.h"
#include "server/daemon/health_command.h"
#include "server/daemon/init_command.h"
#include "server/daemon/keys_command.h"
#include "server/daemon/login.h"
#include "server/daemon/manual_command.h"
#include "server/daemon/migrate_command.h"
#include "server/daemon/storage_commands.h"

namespace tidings {

const std::vector<Subcommand>& Subcommands() {
  static const std::vector<Subcommand> kAll = [] {
    std::vector<Subcommand> all = StorageCommands();
    all.push_back(MigrateCommand());
    for (Subcommand& command : KeysCommands()) all.push_back(std::move(command));
    all.insert(all.end(),
               {AdminKeyCommand(), HealthCommand(), ManualCommand(), CompletionCommand()});
    all.insert(all.begin(), {InitCommand(), RenewCommand()});
    return all;
  }();
  return kAll;
}

}  // namespace tidings
