#include "tests/bench/drivers/load/command_line.h"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "tests/bench/drivers/load/fail.h"

namespace tidings::bench {

CommandLine::CommandLine(const std::string& description)
    : app_(std::make_unique<CLI::App>(description)) {
  app_->option_defaults()->always_capture_default();
  app_->footer(
      "Ends with a line of JSON. Exits 1 if a message is lost or damaged or a call fails.");
}

CommandLine::~CommandLine() = default;

void CommandLine::Add(const std::string& flag, bool& value, const std::string& help) {
  app_->add_flag(flag, value, help);
}

void CommandLine::Add(const std::string& flag, std::uint64_t& value, const std::string& help) {
  app_->add_option(flag, value, help)->check(CLI::NonNegativeNumber);
}

void CommandLine::Add(const std::string& flag, double& value, const std::string& help) {
  app_->add_option(flag, value, help)->check(CLI::NonNegativeNumber);
}

void CommandLine::Add(const std::string& flag, std::string& value, const std::string& help) {
  app_->add_option(flag, value, help);
}

void CommandLine::Parse(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& help) {
    std::exit(app_->exit(help));
  } catch (const CLI::ParseError& mistake) {
    Fail("{} (see {} --help)", mistake.what(), argv[0]);
  }
}

}  // namespace tidings::bench
