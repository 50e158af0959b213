#include "client/cli/commands.h"
#include "client/cli/delivery_printer.h"
#include "client/cli/errors.h"
#include "client/cli/temporary.h"
#include "client/cli/terminal.h"

namespace tidings::cli {
namespace {

absl::Status RunTail(const Invocation& call) {
  Interruption interruption({.when_output_closes = true, .timeout = call.DurationOf("timeout")});
  const Subscription subscription{.name = TemporaryName("tail"),
                                  .topic = call.operand(),
                                  .filter = call.TextOf("filter").value_or(""),
                                  .enable_message_ordering = true};
  return WithTemporarySubscription(call.admin(), subscription, [&] {
    if (const auto since = call.TimeOf("since")) {
      TIDINGS_ASSIGN_OR_RETURN(const Topic topic, call.admin().GetTopic(call.operand()));
      if (!topic.message_retention) {
        return Invalid("--since needs a topic with a --message-retention-duration");
      }
      TIDINGS_RETURN_IF_ERROR(call.admin().Seek(subscription.name, *since));
    }
    Note(fmt::format("Watching {}. Ctrl-C stops.", call.operand()));
    Subscriber subscriber = call.client().MakeSubscriber(subscription.name);
    return DeliveryPrinter(call, interruption).Follow(subscriber, call.CountOf("count"));
  });
}

}  // namespace

Command TailCommand() {
  return {
      .name = "tail",
      .summary = "Watch what is published to a topic.",
      .details = "It reads through a temporary subscription, so it takes nothing from the others.",
      .operands = {{"TOPIC"}},
      .flags = {{"filter", Takes::kText, "FILTER", "Show only messages that match."},
                {"since", Takes::kTime, "TIME",
                 "Begin with what the topic retains from then on, such as -1h."},
                {"count", Takes::kCount, "N", "Stop after this many."},
                {"timeout", Takes::kDuration, "DURATION", "Stop after this long."}},
      .examples = {"tidings tail orders",
                   "tidings tail orders --filter 'attributes.tier = \"gold\"' --json"},
      .run = RunTail};
}

}  // namespace tidings::cli
