// Runs seeds of the simulation. scripts/simulate builds it and passes its arguments on.

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <optional>

#include "tests/simulation/simulation.h"

namespace {

std::string last_words;  // Ready beforehand, since a signal handler cannot format.

extern "C" void NameTheSeed(int signal) {
  std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

bool Passes(std::uint64_t seed, bool prints_trace) {
  last_words = fmt::format("seed {} ends the process\n", seed);
  tidings::simulation::Report report(prints_trace);
  tidings::simulation::Simulate(seed, report);
  if (!report.passed()) fmt::print("seed {} breaks a rule. {}\n", seed, report.violation());
  return report.passed();
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int kMostFailures = 10;
  std::uint64_t count = 10'000;
  std::uint64_t first = 1;
  std::optional<std::uint64_t> traced;
  CLI::App app("Drives the broker through random histories, and checks them against a model.",
               "scripts/simulate");
  CLI::Option* seed = app.add_option("--seed", traced, "Replay this seed, and print its trace");
  app.add_option("--seeds", count, "How many seeds to run")->capture_default_str()->excludes(seed);
  app.add_option("--first", first, "The seed to start from")->capture_default_str()->excludes(seed);
  CLI11_PARSE(app, argc, argv);

  spdlog::set_level(spdlog::level::off);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const int signal : {SIGABRT, SIGSEGV}) std::signal(signal, NameTheSeed);
  if (traced) return Passes(*traced, true) ? 0 : 1;

  int failures = 0;
  std::uint64_t done = 0;
  while (done < count && failures < kMostFailures)
    failures += Passes(first + done++, false) ? 0 : 1;
  fmt::print("{} of {} seeds failed\n", failures, done);
  if (failures > 0) fmt::print("Replay one with: scripts/simulate --seed SEED\n");
  return failures == 0 ? 0 : 1;
}
