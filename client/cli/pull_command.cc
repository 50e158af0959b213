#include <algorithm>
#include <future>
#include <limits>

#include "client/cli/commands.h"
#include "client/cli/delivery_printer.h"
#include "client/cli/errors.h"
#include "client/cli/terminal.h"

namespace tidings::cli {
namespace {

constexpr std::int64_t kLargestPull = 1000;

// Long enough for the broker to read a backlog from disk, and short enough to notice Ctrl-C.
constexpr Milliseconds kPullWait{1000};

// Waits for an ack, if one is on its way.
absl::Status AwaitAck(std::future<absl::Status>& ack) {
  const absl::Status acked = ack.valid() ? ack.get() : absl::OkStatus();
  if (acked.ok()) return absl::OkStatus();
  return Reworded(acked, "the last messages written may come again, since their ack failed: {}",
                  MessageOf(acked));
}

// Never asks for more than are still wanted: a server other than Tidings would count a surplus
// against those messages' attempts. Each batch is fetched while the broker stores the `ack` of the
// one before.
absl::Status PullUpTo(std::int64_t wanted, bool stop_when_empty, Subscriber& subscriber,
                      DeliveryPrinter& printer, const Interruption& interruption,
                      std::future<absl::Status>& ack) {
  for (bool is_down = false; printer.written() < wanted;) {
    TIDINGS_RETURN_IF_ERROR(interruption.status());
    const auto most = static_cast<int>(std::min(wanted - printer.written(), kLargestPull));
    auto pulled = subscriber.Pull({.max_messages = most, .wait = kPullWait});
    const bool was_down = std::exchange(is_down, absl::IsUnavailable(pulled.status()));
    if (is_down && !stop_when_empty) {  // Pull has tried for some seconds, so this does not spin.
      if (!was_down) Note("Waiting for the broker to come back.");
      continue;
    }
    TIDINGS_ASSIGN_OR_RETURN(std::vector<Delivery> deliveries, std::move(pulled));
    // With ordering, an ack that is slow holds back the next messages.
    const bool ack_is_slow =
        ack.valid() && ack.wait_for(Milliseconds{0}) != std::future_status::ready;
    TIDINGS_RETURN_IF_ERROR(AwaitAck(ack));
    if (!deliveries.empty()) {
      TIDINGS_RETURN_IF_ERROR(printer.Write(deliveries, ack));
    } else if (stop_when_empty && !ack_is_slow) {
      break;
    }
  }
  return absl::OkStatus();
}

absl::Status RunPull(const Invocation& call) {
  Interruption interruption({.when_output_closes = true, .timeout = call.DurationOf("timeout")});
  Subscriber subscriber = call.client().MakeSubscriber(call.operand());
  DeliveryPrinter printer(call, interruption);
  const auto so_far = [&] { return Counted(printer.written(), "message"); };
  std::optional<Progress> progress;
  if (OutputIsFile()) progress.emplace([&] { return "Pulled " + so_far(); });

  const std::optional<std::int64_t> count = call.CountOf("count");
  if (call.Has("follow") && !count) return printer.Follow(subscriber, std::nullopt);

  const std::int64_t wanted =
      call.Has("all") ? std::numeric_limits<std::int64_t>::max() : count.value_or(1);
  std::future<absl::Status> ack;
  absl::Status status = PullUpTo(wanted, !count, subscriber, printer, interruption, ack);
  TIDINGS_RETURN_IF_ERROR(AwaitAck(ack));
  progress.reset();
  if (status.ok() && printer.written() == 0) {
    const bool is_paused = call.admin().GetStatistics(call.operand()).value_or(Statistics()).paused;
    Note(is_paused ? "The subscription is paused; see tidings subscriptions resume."
                   : "No message is ready.");
  }
  if (status.ok() || status == OutputClosed() || status != interruption.status()) return status;
  return Reworded(status, "{}; pulled {}", MessageOf(status), so_far());
}

}  // namespace

Command PullCommand() {
  return {.name = "pull",
          .summary = "Print messages of a subscription, and acknowledge them.",
          .details =
              "Without flags it takes one message, if one is ready. A message is acknowledged "
              "only once it is written. A file or a pipe gets each message's data and a newline; "
              "use --json to keep attributes, keys and data that has newlines. What a reader reads "
              "and then drops is gone, so use --count rather than | head. To look without taking, "
              "use peek.",
          .operands = {{"SUBSCRIPTION"}},
          .flags = {{"count", Takes::kCount, "N", "Take exactly this many, and wait for them."},
                    {.name = "all",
                     .help = "Take messages until none is ready.",
                     .excludes = {"count", "follow"}},
                    {"follow", Takes::kNothing, "", "Take messages as they arrive, until Ctrl-C."},
                    {"timeout", Takes::kDuration, "DURATION", "Stop after this long."}},
          .examples = {"tidings pull billing --count 10 --timeout 30s",
                       "tidings pull billing --all --json > saved.jsonl",
                       "tidings pull billing --follow | ./handle-orders"},
          .run = RunPull};
}

}  // namespace tidings::cli
