#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/text.h"
#include "client/cli/times.h"

namespace tidings::cli {

// A command line, read against the tree of commands.
class Arguments {
 public:
  // Reads as far as it can. `words` leaves out the program's name.
  Arguments(const Command& root, std::vector<std::string> words);

  // Says what is wrong or missing. The accessors of values require that nothing is.
  absl::Status Check() const;

  // The deepest command or group that the words name, and its words, as in "tidings topics list".
  const Command& command() const { return *path_.back(); }
  std::string CommandWords() const;

  // The flags that command() takes: its own, then its groups'.
  std::vector<const Flag*> Flags() const;

  // The flag at the end of the line, if its value is missing.
  const Flag* unfinished_flag() const { return unfinished_flag_; }

  const std::vector<std::string>& operands() const { return operands_; }

  bool Has(std::string_view flag) const { return values_.contains(flag); }
  bool HasAny(std::initializer_list<std::string_view> flags) const;

  // These give nothing for a flag that was not given.
  std::optional<std::string> TextOf(std::string_view flag) const;
  std::optional<bool> OnOrOffOf(std::string_view flag) const;
  std::optional<std::int64_t> CountOf(std::string_view flag) const;
  std::optional<Milliseconds> DurationOf(std::string_view flag) const;  // Also for "never".
  std::optional<Time> TimeOf(std::string_view flag) const;
  std::vector<std::string> ListOf(std::string_view flag) const;
  StringMap PairsOf(std::string_view flag) const;

 private:
  absl::Status Scan(std::vector<std::string> words);
  absl::Status TakeWord(std::string word);
  absl::Status CheckValues(const Flag& flag) const;
  absl::Status CheckOperands() const;

  std::vector<const Command*> path_;
  std::map<std::string_view, std::vector<std::string>> values_;
  std::vector<std::string> operands_;
  const Flag* unfinished_flag_ = nullptr;
  absl::Status scanned_;
};

// The words between the bars, as in "json|binary".
std::vector<std::string> ChoicesOf(std::string_view value_name);

}  // namespace tidings::cli
