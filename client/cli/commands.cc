#include "client/cli/commands.h"

namespace tidings::cli {

const Command& RootCommand() {
  static const Command kRoot{
      .name = "tidings",
      .summary = "Publish, read and manage messages on a Tidings broker.",
      .flags = {{"endpoint", Takes::kText, "HOST:PORT",
                 "The broker. Default: $TIDINGS_ENDPOINT, or 127.0.0.1:8085."},
                {"project", Takes::kText, "PROJECT",
                 "Where short names are. Default: $TIDINGS_PROJECT, or \"default\"."},
                {"json", Takes::kNothing, "", "Use JSON, with the API's field names."},
                {"help", Takes::kNothing, "", "Show help."},
                {"version", Takes::kNothing, "", "Show the version."}},
      .examples = {"tidings topics create orders",
                   "tidings subscriptions create billing --topic orders",
                   "tidings publish orders '2 x tea'", "tidings pull billing"},
      .commands = {PublishCommand(), PullCommand(), PeekCommand(), TailCommand(), TopCommand(),
                   TopicCommands(), SubscriptionCommands(), SnapshotCommands(), SchemaCommands(),
                   BenchCommand(), CompletionCommand()}};
  return kRoot;
}

}  // namespace tidings::cli
