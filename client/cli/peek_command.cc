#include <algorithm>
#include <atomic>

#include "client/cli/commands.h"
#include "client/cli/errors.h"
#include "client/cli/invocation.h"
#include "client/cli/message_json.h"
#include "client/cli/table.h"
#include "client/cli/terminal.h"

namespace tidings::cli {
namespace {

constexpr std::int64_t kDefaultPeekCount = 20;

// Makes any text fit a cell. Only its start is looked at, as it may be megabytes long.
std::string Excerpt(std::string_view text, std::size_t width) {
  constexpr std::size_t kMaxCharacterBytes = 4;
  return Shortened(Printable(text.substr(0, (width + 2) * kMaxCharacterBytes)), width);
}

std::string AgeOf(const PeekedMessage& peeked) {
  const auto age = std::chrono::system_clock::now() - peeked.publish_time;
  // The broker's clock may be ahead of this one.
  return FormatAge(std::max(duration_cast<Milliseconds>(age), Milliseconds{0}));
}

// A table of messages, without the columns that none of them has a use for.
std::string MessageTable(const std::vector<PeekedMessage>& messages) {
  using Cell = std::string (*)(const PeekedMessage&);
  const std::vector<std::pair<Table::Column, Cell>> all_columns = {
      {{"ID"}, [](const PeekedMessage& m) { return m.id; }},
      {{"AGE", true}, AgeOf},
      {{"FAILURES", true},
       [](const PeekedMessage& m) {
         return m.failed_attempts > 0 ? FormatCount(m.failed_attempts) : "";
       }},
      {{"LEASED"}, [](const PeekedMessage& m) { return std::string(m.leased ? "yes" : ""); }},
      {{"KEY"}, [](const PeekedMessage& m) { return Excerpt(m.message.ordering_key, 24); }},
      {{"DATA"}, [](const PeekedMessage& m) { return m.message.data; }},
      {{"ATTRIBUTES"}, [](const PeekedMessage& m) { return FormatPairs(m.message.attributes); }}};
  std::vector<Table::Column> columns;
  std::vector<Cell> cells;
  for (const std::pair<Table::Column, Cell>& column : all_columns) {
    const auto is_empty = [&](const PeekedMessage& m) { return column.second(m).empty(); };
    if (std::ranges::all_of(messages, is_empty)) continue;
    columns.push_back(column.first);
    cells.push_back(column.second);
  }
  Table table(std::move(columns));
  for (const PeekedMessage& message : messages) {
    std::vector<std::string> row;
    row.reserve(cells.size());
    for (const Cell cell : cells) row.push_back(cell(message));
    table.Add(std::move(row));
  }
  return table.Render(OutputSize().columns);
}

// Prints in pieces, so that a backlog of any size fits in memory.
class PeekPrinter {
 public:
  explicit PeekPrinter(bool json) : is_json_(json) {}

  absl::Status Add(PeekedMessage peeked) {
    constexpr std::size_t kMaxRows = 1000;
    constexpr std::size_t kMaxBytes = 64 * 1024;
    constexpr std::size_t kDataColumns = 60;
    if (is_json_) {
      json_.Append(peeked, lines_);
    } else {
      peeked.message.data = Excerpt(peeked.message.data, kDataColumns);
      rows_.push_back(std::move(peeked));
    }
    return rows_.size() < kMaxRows && lines_.size() < kMaxBytes ? absl::OkStatus() : Flush();
  }

  absl::Status Flush() {
    if (!rows_.empty()) lines_ = MessageTable(std::exchange(rows_, {}));
    return Print(std::exchange(lines_, {}));
  }

 private:
  bool is_json_;
  MessageJsonWriter json_;
  std::string lines_;
  std::vector<PeekedMessage> rows_;
};

absl::Status RunPeek(const Invocation& call) {
  const std::optional<std::string> topic = call.TextOf("topic");
  if (topic.has_value() != call.operands().empty()) {
    return Invalid("name either a subscription or a --topic; see tidings peek --help");
  }
  PeekOptions options{.filter = call.TextOf("filter").value_or(""),
                      .start_time = call.TimeOf("since")};
  if (!call.Has("all")) options.limit = call.CountOf("count").value_or(kDefaultPeekCount);

  PeekPrinter printer(call.json());
  std::atomic<std::int64_t> count = 0;
  std::optional<Progress> progress;
  if (OutputIsFile()) progress.emplace([&] { return "Read " + Counted(count, "message"); });
  absl::Status status;
  const auto visit = [&](PeekedMessage peeked) {
    ++count;
    status = printer.Add(std::move(peeked));
    return status.ok();
  };
  const absl::Status peeked = topic ? call.admin().PeekTopic(*topic, options, visit)
                                    : call.admin().PeekSubscription(call.operand(), options, visit);
  progress.reset();
  TIDINGS_RETURN_IF_ERROR(status);
  TIDINGS_RETURN_IF_ERROR(printer.Flush());
  TIDINGS_RETURN_IF_ERROR(peeked);
  if (count == 0) Note("There are no messages to show.");
  if (count == kDefaultPeekCount && !call.HasAny({"count", "all"})) {
    Note(fmt::format("These are the oldest {}; --count or --all shows more.", kDefaultPeekCount));
  }
  return absl::OkStatus();
}

}  // namespace

Command PeekCommand() {
  return {
      .name = "peek",
      .summary = "Look at waiting messages without taking them.",
      .details =
          "It shows the oldest first, and leases nothing. The table cuts long values short, "
          "and --json has them whole.",
      .operands = {{.name = "SUBSCRIPTION", .optional = true}},
      .flags = {{"topic", Takes::kText, "TOPIC", "Look at what this topic retains instead."},
                {"count", Takes::kCount, "N", "Show this many at most. Default: 20."},
                {.name = "all", .help = "Show all.", .excludes = {"count"}},
                {"filter", Takes::kText, "FILTER", "Show only messages that match."},
                {"since", Takes::kTime, "TIME", "Leave out what is older, such as -1h."}},
      .examples = {"tidings peek billing", "tidings peek --topic orders --since -10m --all --json"},
      .run = RunPeek};
}

}  // namespace tidings::cli
