#include "client/cli/commands.h"

#include "client/cli/connection_flags.h"
#include "client/cli/help.h"

namespace tidings::cli {

const Command& RootCommand() {
  static const Command kRoot{
      .name = "tidings",
      .summary = "Publish, read and manage messages on a Tidings broker.",
      .flags = Joined(
          ConnectionFlags(),
          std::vector<Flag>{{"json", Takes::kNothing, "", "Use JSON, with the API's field names."},
                            {"help", Takes::kNothing, "", "Show help."},
                            {"version", Takes::kNothing, "", "Show the version."}}),
      .examples = {"tidings topics create orders",
                   "tidings subscriptions create billing --topic orders",
                   "tidings publish orders '2 x tea'", "tidings pull billing"},
      .commands = {PublishCommand(),   PullCommand(),       PeekCommand(),
                   TailCommand(),      TopCommand(),        ApplyCommand(),
                   ExportCommand(),    TopicCommands(),     SubscriptionCommands(),
                   SnapshotCommands(), SchemaCommands(),    TransformCommands(),
                   AccountCommands(),  IamCommands(),       BackupCommands(),
                   ClusterCommands(),  ContextCommands(),   DevCommands(),
                   BenchCommand(),     CompletionCommand(), ManualCommand()}};
  return kRoot;
}

}  // namespace tidings::cli
