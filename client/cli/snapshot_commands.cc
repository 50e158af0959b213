#include "client/cli/commands.h"
#include "client/cli/resource_verbs.h"
#include "client/cli/text.h"

namespace tidings::cli {
namespace {

absl::Status CreateSnapshot(const Invocation& call) {
  const std::string subscription = NameInProject(call, "subscription", "subscriptions");
  return ShowCreated(
      call, "snapshot",
      call.admin().CreateSnapshot(call.operand(), subscription, call.PairsOf("labels")));
}

absl::Status ListSnapshots(const Invocation& call) {
  return ShowList(call, "snapshot", call.admin().ListSnapshots(),
                  Table({{"SNAPSHOT"}, {"TOPIC"}, {"EXPIRES"}, {"LABELS"}}),
                  [&](const Snapshot& snapshot) -> std::vector<std::string> {
                    return {call.ShortName(snapshot.name), call.ShortName(snapshot.topic),
                            FormatTime(snapshot.expire_time),
                            snapshot.labels.empty() ? "-" : FormatPairs(snapshot.labels)};
                  });
}

absl::Status DescribeSnapshot(const Invocation& call) {
  TIDINGS_ASSIGN_OR_RETURN(const Snapshot snapshot, call.admin().GetSnapshot(call.operand()));
  return Print(call.json() ? JsonOf(snapshot).text() + "\n" : RenderDetails(DetailsOf(snapshot)));
}

absl::Status UpdateSnapshot(const Invocation& call) {
  TIDINGS_ASSIGN_OR_RETURN(const Snapshot before, call.admin().GetSnapshot(call.operand()));
  Snapshot after = before;
  if (!UpdateLabels(call, after.labels)) return NothingToUpdate(call);
  return ShowUpdate(call, "snapshot", before, after, [&](const Snapshot& snapshot) {
    return call.admin().UpdateSnapshotLabels(snapshot.name, snapshot.labels);
  });
}

absl::Status DeleteSnapshots(const Invocation& call) {
  const auto stakes = [&](const std::string& name) -> absl::StatusOr<std::string> {
    TIDINGS_ASSIGN_OR_RETURN(const Snapshot snapshot, call.admin().GetSnapshot(name));
    return " of topic " + call.ShortName(snapshot.topic);
  };
  return DeleteEach(call, {.noun = "snapshot", .stakes = stakes, .remove = &Admin::DeleteSnapshot});
}

}  // namespace

Command SnapshotCommands() {
  return {
      .name = "snapshots",
      .summary = "Manage snapshots, which a subscription can seek back to.",
      .commands = {
          {.name = "create",
           .summary = "Keep a subscription's backlog, and all that follows it.",
           .operands = {{"NAME"}},
           .flags = {{"subscription", Takes::kText, "SUBSCRIPTION", "Whose backlog to keep.", true},
                     ProjectOfFlag("subscription-project"),
                     LabelsFlag()},
           .examples = {"tidings snapshots create before-deploy --subscription billing"},
           .run = CreateSnapshot},
          {.name = "list",
           .summary = "List the project's snapshots.",
           .flags = {NamesFlag()},
           .examples = {"tidings snapshots list"},
           .run = ListSnapshots},
          {.name = "describe",
           .summary = "Show a snapshot.",
           .operands = {{"SNAPSHOT"}},
           .examples = {"tidings snapshots describe before-deploy"},
           .run = DescribeSnapshot},
          {.name = "update",
           .summary = "Change a snapshot's labels.",
           .operands = {{"SNAPSHOT"}},
           .flags = Joined(LabelUpdateFlags(), std::vector{DryRunFlag()}),
           .examples = {"tidings snapshots update before-deploy --update-labels release=42"},
           .run = UpdateSnapshot},
          {.name = "delete",
           .summary = "Delete snapshots.",
           .operands = {{.name = "SNAPSHOT", .repeated = true}},
           .flags = {ForceFlag()},
           .examples = {"tidings snapshots delete before-deploy"},
           .run = DeleteSnapshots},
      }};
}

}  // namespace tidings::cli
