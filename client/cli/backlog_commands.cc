#include "client/cli/commands.h"
#include "client/cli/resource_verbs.h"
#include "client/cli/text.h"

namespace tidings::cli {
namespace {

std::vector<Flag> ChoiceFlags() {
  return {{.name = "ids",
           .takes = Takes::kList,
           .value_name = "ID,...",
           .help = "Choose these messages. tidings peek shows their ids.",
           .excludes = {"filter", "all"}},
          {.name = "filter",
           .takes = Takes::kText,
           .value_name = "FILTER",
           .help = "Choose the messages that match, as a subscription's filter would.",
           .excludes = {"all"}},
          {.name = "all", .help = "Choose every message."},
          DryRunFlag(),
          ForceFlag()};
}

absl::StatusOr<Choice> ChoiceOf(const Invocation& call) {
  if (call.Has("ids")) return ByIds{call.ListOf("ids")};
  if (call.Has("filter")) return ByFilter{*call.TextOf("filter")};
  if (call.Has("all")) return AllMessages{};
  return Invalid("choose messages with --ids, --filter or --all");
}

// Takes messages out of the backlog.
struct Removal {
  std::string_view imperative;  // "Purge"
  std::string_view infinitive;  // "purge"
  std::string_view past;        // "Purged"
  std::function<absl::StatusOr<RedriveResult>(bool dry_run)> run;
};

// Counts and asks, unless forced, and then acts.
absl::Status RunRemoval(const Invocation& call, const Removal& removal) {
  const auto run = [&](bool dry_run) {
    const Progress progress([dry_run] { return dry_run ? "Counting" : "Working"; });
    return removal.run(dry_run);
  };
  const auto what = [&](const RedriveResult& result) {
    return fmt::format("{} from {}", Counted(result.messages, "message"), call.operand());
  };

  const bool dry_run = call.Has("dry-run");
  if (!dry_run && !call.Has("force")) {
    TIDINGS_ASSIGN_OR_RETURN(const RedriveResult counted, run(true));
    TIDINGS_RETURN_IF_ERROR(Confirm(fmt::format("{} {}?", removal.imperative, what(counted))));
  }
  TIDINGS_ASSIGN_OR_RETURN(const RedriveResult result, run(dry_run));
  std::string text = dry_run ? fmt::format("Would {} {}.", removal.infinitive, what(result))
                             : fmt::format("{} {}.", removal.past, what(result));
  if (result.messages + result.skipped_messages < std::ssize(call.ListOf("ids")))
    text += " The other ids are not in its backlog.";
  JsonObject json;
  json.Number("messages", result.messages);
  if (result.skipped_messages > 0) {
    text += fmt::format(" Skipped {}; the first: {}.", FormatCount(result.skipped_messages),
                        result.first_skip_reason);
    json.Number("skippedMessages", result.skipped_messages)
        .Text("firstSkipReason", result.first_skip_reason);
  }
  return call.Report(text, json);
}

// A Removal's `run` for a method of Admin that skips nothing.
auto Settling(const Invocation& call, decltype(&Admin::AcknowledgeMessages) settle, Choice choice) {
  return [&call, settle,
          choice = std::move(choice)](bool dry_run) -> absl::StatusOr<RedriveResult> {
    TIDINGS_ASSIGN_OR_RETURN(const std::int64_t count,
                             (call.admin().*settle)(call.operand(), choice, {.dry_run = dry_run}));
    return RedriveResult{.messages = count};
  };
}

absl::Status PurgeBacklog(const Invocation& call) {
  return RunRemoval(call, {"Purge", "purge", "Purged",
                           Settling(call, &Admin::AcknowledgeMessages, AllMessages{})});
}

absl::Status AckChosen(const Invocation& call) {
  TIDINGS_ASSIGN_OR_RETURN(const Choice choice, ChoiceOf(call));
  return RunRemoval(call, {"Acknowledge", "acknowledge", "Acknowledged",
                           Settling(call, &Admin::AcknowledgeMessages, choice)});
}

absl::Status DeadLetterChosen(const Invocation& call) {
  TIDINGS_ASSIGN_OR_RETURN(const Choice choice, ChoiceOf(call));
  return RunRemoval(call, {"Dead-letter", "dead-letter", "Dead-lettered",
                           Settling(call, &Admin::DeadLetterMessages, choice)});
}

absl::Status RedriveChosen(const Invocation& call) {
  const Choice choice = ChoiceOf(call).value_or(AllMessages{});
  const auto redrive = [&](bool dry_run) {
    return call.admin().Redrive(call.operand(), choice,
                                {.source = call.TextOf("source").value_or(""), .dry_run = dry_run});
  };
  return RunRemoval(call, {"Redrive", "redrive", "Redrove", redrive});
}

absl::Status SeekSubscription(const Invocation& call) {
  if (!call.HasAny({"time", "snapshot"})) return Invalid("say where to with --time or --snapshot");
  SeekTarget target;
  std::string move = call.operand() + " to ";
  if (const auto time = call.TimeOf("time")) {
    target = *time;
    move += FormatTime(*time);
  } else {
    target = ToSnapshot{NameInProject(call, "snapshot", "snapshots")};
    move += "snapshot " + *call.TextOf("snapshot");
  }

  // Any Pub/Sub server can seek, but only Tidings can say what that will do.
  const absl::StatusOr<SeekPreview> preview = call.admin().PreviewSeek(call.operand(), target);
  const bool dry_run = call.Has("dry-run");
  if (dry_run || !absl::IsUnimplemented(preview.status()))
    TIDINGS_RETURN_IF_ERROR(preview.status());
  JsonObject json;
  if (preview.ok()) {
    json.Number("returningMessages", preview->returning_messages)
        .Number("leavingMessages", preview->leaving_messages);
    move += fmt::format(", bringing back {} and dropping {}",
                        Counted(preview->returning_messages, "message"),
                        FormatCount(preview->leaving_messages));
  }
  if (dry_run) return call.Report(fmt::format("Would move {}.", move), json);
  if (!call.Has("force")) TIDINGS_RETURN_IF_ERROR(Confirm(fmt::format("Move {}?", move)));
  TIDINGS_RETURN_IF_ERROR(call.admin().Seek(call.operand(), target));
  return call.Report(fmt::format("Moved {}.", move), json);
}

absl::Status PauseDelivery(const Invocation& call) {
  TIDINGS_RETURN_IF_ERROR(call.admin().PauseSubscription(call.operand()));
  return call.Report(fmt::format("Paused {}. Its messages wait.", call.operand()), {});
}

absl::Status ResumeDelivery(const Invocation& call) {
  TIDINGS_RETURN_IF_ERROR(call.admin().ResumeSubscription(call.operand()));
  return call.Report(fmt::format("Resumed {}.", call.operand()), {});
}

}  // namespace

std::vector<Command> BacklogCommands() {
  return {
      {.name = "seek",
       .summary = "Replay or skip messages, to a time or a snapshot.",
       .details =
           "Acknowledged messages come back only if the topic retains them, the subscription "
           "has --retain-acked-messages, or the snapshot holds them.",
       .operands = {{"SUBSCRIPTION"}},
       .flags = {{.name = "time",
                  .takes = Takes::kTime,
                  .value_name = "TIME",
                  .help = "Keep what was published from then on: -1h, or 2027-01-05T09:30:00Z.",
                  .excludes = {"snapshot"}},
                 {"snapshot", Takes::kText, "SNAPSHOT", "Go back to this snapshot."},
                 ProjectOfFlag("snapshot-project"),
                 DryRunFlag(),
                 ForceFlag()},
       .examples = {"tidings subscriptions seek billing --time -1h --dry-run",
                    "tidings subscriptions seek billing --snapshot before-deploy"},
       .run = SeekSubscription},
      {.name = "purge",
       .summary = "Acknowledge the whole backlog.",
       .operands = {{"SUBSCRIPTION"}},
       .flags = {DryRunFlag(), ForceFlag()},
       .examples = {"tidings subscriptions purge billing"},
       .run = PurgeBacklog},
      {.name = "ack",
       .summary = "Acknowledge chosen messages, leased or not.",
       .operands = {{"SUBSCRIPTION"}},
       .flags = ChoiceFlags(),
       .examples = {"tidings subscriptions ack billing --ids 1798800000000001",
                    "tidings subscriptions ack billing --filter 'attributes.test = \"yes\"'"},
       .run = AckChosen},
      {.name = "dead-letter",
       .summary = "Move chosen messages to the dead-letter topic now.",
       .operands = {{"SUBSCRIPTION"}},
       .flags = ChoiceFlags(),
       .examples = {"tidings subscriptions dead-letter billing --ids 1798800000000001"},
       .run = DeadLetterChosen},
      {.name = "redrive",
       .summary = "Return dead letters to the subscriptions that gave them up.",
       .details =
           "SUBSCRIPTION is one of the dead-letter topic. All its dead letters return, unless "
           "flags choose some. No other subscription gets them again.",
       .operands = {{"SUBSCRIPTION"}},
       .flags =
           Joined({{"source", Takes::kText, "SUBSCRIPTION", "Choose only what this one gave up."}},
                  ChoiceFlags()),
       .examples = {"tidings subscriptions redrive failed-orders --source billing"},
       .run = RedriveChosen},
      {.name = "pause",
       .summary = "Stop delivering. Messages wait, and acks still count.",
       .operands = {{"SUBSCRIPTION"}},
       .examples = {"tidings subscriptions pause billing"},
       .run = PauseDelivery},
      {.name = "resume",
       .summary = "Deliver again after a pause.",
       .operands = {{"SUBSCRIPTION"}},
       .examples = {"tidings subscriptions resume billing"},
       .run = ResumeDelivery},
  };
}

}  // namespace tidings::cli
