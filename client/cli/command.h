// Commands are declared as a tree of these. Parsing, help and completion all read that one tree.
#pragma once

#include <absl/status/status.h>

#include <string_view>
#include <vector>

namespace tidings::cli {

class Invocation;

// What a flag takes. A value is checked before the command runs.
enum class Takes {
  kNothing,
  kOnOrOff,  // Nothing either, and --no-NAME turns it off.
  kText,     // Not empty.
  kAnyText,
  kChoice,  // One of the words between the bars of its value_name.
  kCount,   // From 1.
  kDuration,
  kDurationOrNever,
  kTime,
  kList,   // Words between commas. It may be repeated.
  kPairs,  // A list of KEY=VALUE.
};

struct Flag {
  std::string_view name;
  Takes takes = Takes::kNothing;
  // TOPIC, SUBSCRIPTION, SNAPSHOT, SCHEMA and ACCOUNT, here and as operands, are completed from the
  // broker.
  std::string_view value_name;
  std::string_view help;
  bool required = false;
  std::vector<std::string_view> excludes;  // Flags that cannot be given with it.
  std::string_view needs;                  // A flag without which it would do nothing.
};

struct Operand {
  std::string_view name;
  bool optional = false;
  bool repeated = false;
};

// A group has commands. Any other has `run`.
struct Command {
  std::string_view name;
  std::string_view summary;  // One line.
  std::string_view details;
  std::vector<Operand> operands;
  std::vector<Flag> flags;  // Those of a group hold for all its commands.
  std::vector<std::string_view> examples;
  absl::Status (*run)(const Invocation&) = nullptr;
  bool needs_broker = true;
  bool checks_broker_itself = false;  // Else it does not run while the broker is down.
  std::vector<Command> commands;
};

// The flags of several lists, in order.
template <typename... Lists>
std::vector<Flag> Joined(std::vector<Flag> flags, const Lists&... lists) {
  (flags.insert(flags.end(), lists.begin(), lists.end()), ...);
  return flags;
}

}  // namespace tidings::cli
