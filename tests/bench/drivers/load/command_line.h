#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace tidings::bench {

// A driver's flags. It keeps CLI11's large header in one translation unit.
//
// Each flag is bound to a variable that holds its default and must outlive Parse().
class CommandLine {
 public:
  explicit CommandLine(const std::string& description);
  ~CommandLine();

  void Add(const std::string& flag, bool& value, const std::string& help);
  void Add(const std::string& flag, std::uint64_t& value, const std::string& help);
  void Add(const std::string& flag, double& value, const std::string& help);
  void Add(const std::string& flag, std::string& value, const std::string& help);

  // Exits after --help or a mistake.
  void Parse(int argc, char** argv);

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace tidings::bench
