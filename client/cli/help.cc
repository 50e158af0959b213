#include "client/cli/help.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

namespace tidings::cli {
namespace {

constexpr std::size_t kHelpWidth = 80;

// Fills lines with `text`. The first continues `line`, and later ones start at `indent`.
std::string Wrapped(std::string line, std::size_t indent, std::string_view text) {
  std::string lines;
  line.resize(indent, ' ');
  for (const absl::string_view word : absl::StrSplit(std::string(text), ' ')) {
    if (line.size() > indent && line.size() + 1 + word.size() > kHelpWidth) {
      lines += line + "\n";
      line.assign(indent, ' ');
    }
    if (line.size() > indent) line += ' ';
    line.append(word.data(), word.size());
  }
  return lines + line + "\n";
}

std::string HelpEntry(std::string_view term, std::size_t indent, std::string_view meaning) {
  const std::string start = fmt::format("  {}  ", term);
  if (start.size() <= indent) return Wrapped(start, indent, meaning);
  return fmt::format("  {}\n{}", term, Wrapped("", indent, meaning));
}

std::string FlagTerm(const Flag& flag) {
  return fmt::format("--{}{}{}{}", flag.takes == Takes::kOnOrOff ? "[no-]" : "", flag.name,
                     flag.value_name.empty() ? "" : " ", flag.value_name);
}

std::string UsageLine(const Arguments& arguments) {
  const Command& command = arguments.command();
  std::string usage = "Usage: " + arguments.CommandWords();
  if (!command.commands.empty()) usage += " COMMAND";
  for (const Operand& operand : command.operands) {
    const std::string name = fmt::format("{}{}", operand.name, operand.repeated ? "..." : "");
    usage += operand.optional ? " [" + name + "]" : " " + name;
  }
  for (const Flag& flag : command.flags) {
    if (flag.required) usage += " " + FlagTerm(flag);
  }
  return usage + " [FLAGS]\n";
}

}  // namespace

std::string HelpText(const Arguments& arguments) {
  const Command& command = arguments.command();
  std::string text = Wrapped("", 0, command.summary) + "\n" + UsageLine(arguments);
  if (!command.details.empty()) text += "\n" + Wrapped("", 0, command.details);

  if (!command.commands.empty()) text += "\nCommands:\n";
  for (const Command& child : command.commands) text += HelpEntry(child.name, 19, child.summary);

  if (!command.examples.empty()) text += "\nExamples:\n";
  for (const std::string_view example : command.examples) text += fmt::format("  {}\n", example);

  const std::vector<const Flag*> flags = arguments.Flags();
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (i == command.flags.size()) {
      text += "\nFlags of every command:\n";
    } else if (i == 0) {
      text += "\nFlags:\n";
    }
    text += HelpEntry(FlagTerm(*flags[i]), 28, flags[i]->help);
  }
  return text;
}

}  // namespace tidings::cli
