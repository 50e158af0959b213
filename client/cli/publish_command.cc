#include <unistd.h>

#include <future>
#include <mutex>
#include <optional>

#include "client/cli/commands.h"
#include "client/cli/errors.h"
#include "client/cli/input.h"
#include "client/cli/invocation.h"
#include "client/cli/message_json.h"
#include "client/cli/terminal.h"

namespace tidings::cli {
namespace {

// The largest message in base64, with its attributes escaped at their worst.
constexpr std::size_t kMaxJsonLineBytes = kMaxMessageBytes / 3 * 4 + 1'000'000;

// Publishes numbered pieces of input in order, up to the first that fails.
class Upload {
 public:
  // `unit` is what the numbers count, such as "line".
  Upload(const Invocation& call, std::string_view unit)
      : call_(call),
        unit_(unit),
        defaults_{.attributes = call.PairsOf("attribute"),
                  .ordering_key = call.TextOf("ordering-key").value_or("")},
        message_(defaults_),
        publisher_(call.client().MakePublisher(call.operand(), {.stop_at_first_failure = true})) {
    if (call.json()) json_.emplace();
  }

  const Interruption& interruption() const { return interruption_; }
  std::int64_t published() const {
    return static_cast<std::int64_t>(publisher_.progress().published);
  }

  // Returns whether to go on.
  bool Add(std::int64_t number, std::string_view input) {
    absl::Status status = interruption_.status();
    if (status.ok()) status = Prepare(input);
    if (!status.ok()) {
      Stop(number, status);
      return false;
    }
    publisher_.Publish(message_, [this, number](const absl::StatusOr<MessageId>& id) {
      if (!id.ok()) [[unlikely]]
        Fail(number, id.status());
    });
    return true;
  }

  // Says that the piece was not published. The text of INVALID_ARGUMENT continues "line N ".
  void Stop(std::int64_t number, const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    if (failure_.ok() || number < failed_number_) {
      failure_ = status;
      failed_number_ = number;
    }
    interruption_.Trigger();  // The input may be silent.
  }

  // Waits for the broker, and reports.
  absl::Status Finish() {
    AwaitResults();
    progress_.reset();
    const std::lock_guard lock(mutex_);
    const std::string count = Counted(published(), "message");
    if (failure_.ok()) {
      if (published() == 0)
        TIDINGS_RETURN_IF_ERROR(call_.admin().GetTopic(call_.operand()).status());
      return call_.Report(fmt::format("Published {} to {}.", count, call_.operand()),
                          JsonObject().Number("published", published()));
    }
    const std::string place = fmt::format("{} {}", unit_, failed_number_);
    const std::optional<PublishFailure> first = publisher_.progress().first_failure;
    const std::string_view doubt =
        first && first->maybe_stored ? ", and perhaps some from there on" : "";
    if (absl::IsInvalidArgument(failure_)) {
      return Invalid("{} {}; published {} before it", place, MessageOf(failure_), count);
    }
    return Reworded(failure_, "stopped at {}: {}; published {} before it{}", place,
                    MessageOf(failure_), count, doubt);
  }

  void ShowProgress() {
    progress_.emplace([this] { return "Published " + Counted(published(), "message"); });
  }

 private:
  // The callbacks have seen any failure.
  void AwaitResults() {
    const auto flushed = std::async(std::launch::async, [this] { return publisher_.Flush(); });
    while (flushed.wait_for(std::chrono::seconds{1}) != std::future_status::ready) {
      if (!interruption_.happened()) continue;
      Note("Waiting for the broker to answer for the last messages. A second signal quits.");
      return flushed.wait();
    }
  }

  absl::Status Prepare(std::string_view input) {
    if (!json_) {
      message_.data = input;
      return absl::OkStatus();
    }
    message_ = defaults_;
    return json_->Read(input, message_);
  }

  void Fail(std::int64_t number, const absl::Status& status) {
    Stop(number,
         absl::IsInvalidArgument(status) ? Invalid("was refused: {}", MessageOf(status)) : status);
  }

  const Invocation& call_;
  std::string_view unit_;
  const Message defaults_;
  Message message_;  // Reused, for its buffers.
  std::optional<MessageJsonReader> json_;
  Interruption interruption_{{}};

  std::mutex mutex_;  // For the next two, which the publisher's thread sets too.
  absl::Status failure_;
  std::int64_t failed_number_ = 0;

  Publisher publisher_;
  std::optional<Progress> progress_;
};

absl::Status PublishPieces(const Invocation& call, const std::vector<std::string>& pieces) {
  Upload upload(call, "message");
  std::int64_t number = 0;
  for (const std::string& piece : pieces) {
    if (!upload.Add(++number, piece)) break;
  }
  return upload.Finish();
}

absl::Status PublishLines(const Invocation& call, const std::string& path) {
  TIDINGS_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  Upload upload(call, "line");
  if (isatty(file.fd()) == 1) {
    Note("Type one message to a line, and end with Ctrl-D.");
  } else {
    upload.ShowProgress();
  }
  LineReader reader(std::move(file),
                    {.max_line_bytes = call.json() ? kMaxJsonLineBytes : kMaxMessageBytes,
                     .is_text = !call.Has("raw")},
                    upload.interruption());
  while (true) {
    const absl::StatusOr<std::optional<std::string_view>> line = reader.Next();
    if (!line.ok()) upload.Stop(reader.line_number(), line.status());
    if (!line.ok() || !*line || !upload.Add(reader.line_number(), **line)) return upload.Finish();
  }
}

absl::Status RunPublish(const Invocation& call) {
  const std::vector<std::string> arguments(call.operands().begin() + 1, call.operands().end());
  if (!arguments.empty()) {
    if (call.HasAny({"file", "whole", "raw"})) {
      return Invalid("--file, --whole and --raw do not go with messages in arguments");
    }
    if (call.Has("message")) return Invalid("--message does not go with messages in arguments");
    if (arguments == std::vector<std::string>{"-"}) return PublishLines(call, "-");
    return PublishPieces(call, arguments);
  }
  if (const auto message = call.TextOf("message")) return PublishPieces(call, {*message});
  const std::string path = call.TextOf("file").value_or("-");
  if (!call.Has("whole")) return PublishLines(call, path);
  TIDINGS_ASSIGN_OR_RETURN(const std::string content, ReadWholeFile(path));
  return PublishPieces(call, {content});
}

}  // namespace

Command PublishCommand() {
  return {.name = "publish",
          .summary = "Publish arguments, or the lines of a file or standard input.",
          .details =
              "Each line that is not blank is a message. With --json each is an object, as pull "
              "--json writes it: \"data\" in base64 or plain \"text\", \"attributes\" and "
              "\"orderingKey\". At the first bad line it stops, with all earlier lines published "
              "and no later one.",
          .operands = {{"TOPIC"}, {.name = "MESSAGE", .optional = true, .repeated = true}},
          .flags = {{"file", Takes::kText, "FILE", "Read this file, not standard input."},
                    {.name = "message",
                     .takes = Takes::kAnyText,
                     .value_name = "DATA",
                     .help = "Publish this one message, as in gcloud.",
                     .excludes = {"file", "whole", "raw"}},
                    {"attribute", Takes::kPairs, "KEY=VALUE,...", "Attributes for every message."},
                    {"ordering-key", Takes::kText, "KEY", "An ordering key for every message."},
                    {.name = "whole",
                     .help = "Publish all the input as one message, byte for byte.",
                     .excludes = {"raw"}},
                    {.name = "raw",
                     .help = "Take each line's bytes as they are, even if they are not UTF-8 text.",
                     .excludes = {"json"}}},
          .examples = {"tidings publish orders '2 x tea' --attribute tier=gold",
                       "tail -f app.log | tidings publish logs",
                       "tidings publish orders --json --file saved.jsonl",
                       "tidings publish images --whole --file logo.png"},
          .run = RunPublish};
}

}  // namespace tidings::cli
