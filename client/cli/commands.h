// The tree of commands.
#pragma once

#include <vector>

#include "client/cli/command.h"

namespace tidings::cli {

const Command& RootCommand();

// Its branches, each in a file of that name.
Command TopicCommands();
Command SubscriptionCommands();
std::vector<Command> BacklogCommands();  // More verbs of "subscriptions".
Command SnapshotCommands();
Command SchemaCommands();
Command AccountCommands();
Command IamCommands();
Command BackupCommands();
Command ClusterCommands();
Command TransformCommands();
Command DevCommands();
Command ApplyCommand();
Command ExportCommand();  // With ApplyCommand().
Command ContextCommands();
Command PublishCommand();
Command PullCommand();
Command PeekCommand();
Command TailCommand();
Command TopCommand();
Command BenchCommand();
Command CompletionCommand();

}  // namespace tidings::cli
