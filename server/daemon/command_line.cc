#include "server/daemon/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>

#include "core/paths.h"
#include "server/daemon/settings_file.h"

namespace tidings {
namespace {

// CLI11 takes the next word for a flag's value, even if that is a flag.
std::string RefuseFlagAsValue(const std::string& value) {
  return value.starts_with("--") ? fmt::format("it needs a value, not {}", Quoted(value)) : "";
}

// It does so after "--flag=" too, which a template leaves of an empty variable. It reads the words
// from the back.
absl::StatusOr<std::vector<std::string>> WordsToParse(const CLI::App& app,
                                                      std::span<const char* const> given) {
  std::vector<std::string> words;
  for (const std::string_view word : given) {
    const bool is_empty = word.starts_with("--") && word.find('=') == word.size() - 1;
    words.emplace_back(word.substr(0, word.size() - (is_empty ? 1 : 0)));
    if (!is_empty) continue;
    const CLI::Option* option = app.get_option_no_throw(words.back());
    if (option != nullptr && option->get_expected_min() == 0)
      return InvalidArgument("{} is empty; use true or false", words.back());
    words.emplace_back();
  }
  std::ranges::reverse(words);
  return words;
}

void AddSettingFlags(CLI::App& app) {
  for (const Setting& setting : SettingsTable()) {
    (setting.is_switch() ? app.add_flag(FlagOf(setting)) : app.add_option(FlagOf(setting)))
        ->description(HelpWithDefault(setting))
        ->type_name(std::string(setting.value_name))
        ->check(RefuseFlagAsValue);
  }
}

CLI::App* AddSubcommand(CLI::App& app, const Subcommand& subcommand) {
  CLI::App* parent = &app;
  std::string name(subcommand.name);
  if (const std::size_t space = name.find(' '); space != std::string::npos) {
    const std::string noun = name.substr(0, space);
    const auto known = app.get_subcommands([&](CLI::App* each) { return each->check_name(noun); });
    parent = known.empty() ? app.add_subcommand(noun, "Manage " + noun + ".") : known.front();
    parent->require_subcommand(1);
    name.erase(0, space + 1);
  }
  CLI::App* parser = parent->add_subcommand(name, std::string(subcommand.help));
  parser->footer("It takes the settings of tidingsd --help too, such as --config and --data-dir.");
  for (const Subcommand::Option& option : subcommand.options) {
    const std::string flag(option.name);
    (option.value_name.empty() ? parser->add_flag(flag) : parser->add_option(flag))
        ->description(std::string(option.help))
        ->type_name(std::string(option.value_name))
        ->check(RefuseFlagAsValue)
        ->required(option.required);
  }
  return parser;
}

absl::Status CheckBackupDirectory(const Settings& settings) {
  const std::string& path = settings.backup_dir;
  if (path.empty()) return absl::OkStatus();
  if (settings.dev)
    return InvalidArgument("--dev keeps nothing to back up; leave out --backup-dir");
  if (std::error_code error; std::filesystem::is_regular_file(path, error))
    return InvalidArgument("--backup-dir is {}, which is a file; name a directory", Quoted(path));
  if (!IsWithin(path, settings.data_dir).value_or(false)) return absl::OkStatus();
  return InvalidArgument(
      "--backup-dir is {}, which would be lost with the data directory; name one outside it",
      Quoted(path));
}

// Where a setting was given. A later one beats an earlier one.
enum class Source : std::uint8_t { kFile, kVariable, kFlag };

absl::Status CheckClusterSettings(const Settings& settings,
                                  std::map<std::string_view, Source> sources) {
  const auto is_given = [&](std::string_view name) {
    return settings.given.contains(name) && !settings.given.at(name).empty();
  };
  if (!settings.is_clustered()) {
    for (const std::string_view name : {"blob-store", "peer-listen", "advertise-host", "lease"}) {
      if (is_given(name))
        return InvalidArgument("--{} is for a cluster; give --store too, or leave it out", name);
    }
    return absl::OkStatus();
  }
  if (settings.dev)
    return InvalidArgument("--dev keeps all in memory, so it cannot use --store; leave out one");
  if (!settings.backup_dir.empty()) {
    return InvalidArgument(
        "with --store, backups are PostgreSQL's job; leave out --backup-dir, and back the database "
        "up");
  }
  // The package's and the image's files name a directory, which a variable or a flag may replace.
  if (!is_given("data-dir") || sources["data-dir"] < sources["store"]) return absl::OkStatus();
  return InvalidArgument(
      "a broker with --store uses no data directory; leave out {}, and bring any data along with "
      "tidingsd migrate",
      sources["data-dir"] == Source::kFlag       ? "--data-dir"
      : sources["data-dir"] == Source::kVariable ? "TIDINGS_DATA_DIR"
                                                 : "data-dir in the --config file");
}

absl::StatusOr<Settings> GatherSettings(const CLI::App& app, const std::string& file) {
  Settings settings = DefaultSettings();
  if (!file.empty()) TIDINGS_RETURN_IF_ERROR(ApplySettingsFile(file, settings));
  std::map<std::string_view, Source> sources;
  for (const Setting& setting : SettingsTable()) {
    const std::string flag = FlagOf(setting);
    const char* variable =
        std::getenv(setting.variable().c_str());  // NOLINT(concurrency-mt-unsafe): no threads yet.
    if (const CLI::Option* option = app.get_option(flag); option->count() > 0) {
      TIDINGS_RETURN_IF_ERROR(ApplySetting(setting, option->results().back(), flag, settings));
      sources[setting.name] = Source::kFlag;
    } else if (variable != nullptr && *variable != '\0') {
      TIDINGS_RETURN_IF_ERROR(ApplySetting(setting, variable, setting.variable(), settings));
      sources[setting.name] = Source::kVariable;
    }
  }
  TIDINGS_RETURN_IF_ERROR(CheckClusterSettings(settings, std::move(sources)));
  // Somebody who names a directory expects their messages to last.
  if (settings.dev && settings.data_dir != DefaultSettings().data_dir) {
    return InvalidArgument(
        "--dev keeps nothing on disk, so it cannot use a data directory; leave out one of the two");
  }
  TIDINGS_RETURN_IF_ERROR(CheckBackupDirectory(settings));
  return settings;
}

}  // namespace

std::string FlagOf(const Setting& setting) { return fmt::format("--{}", setting.name); }

std::string HelpWithDefault(const Setting& setting) {
  if (setting.is_switch() || setting.default_value.empty()) return std::string(setting.help);
  return fmt::format("{} Default: {}", setting.help, setting.default_value);
}

absl::StatusOr<std::optional<Invocation>> ReadCommandLine(int argc, const char* const* argv) {
  CLI::App app("Tidings: a durable broker for the Google Cloud Pub/Sub API.", "tidingsd");
  app.footer(
      "Each setting is also a variable, such as TIDINGS_DATA_DIR, and a key in the --config file.");
  app.set_version_flag("--version", "tidingsd " TIDINGS_VERSION);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  std::string file;
  app.add_option("--config", file, "A YAML file of settings.")
      ->envname("TIDINGS_CONFIG")
      ->type_name("FILE")
      ->check(RefuseFlagAsValue);
  AddSettingFlags(app);
  app.fallthrough()->require_subcommand(0, 1);
  std::map<const CLI::App*, const Subcommand*> parsers;
  for (const Subcommand& each : Subcommands()) parsers[AddSubcommand(app, each)] = &each;
  const CLI::Option* reference =
      app.add_flag("--settings-reference")->description("Print the settings as a Markdown table.");
  TIDINGS_ASSIGN_OR_RETURN(std::vector<std::string> words,
                           WordsToParse(app, {argv + std::min(argc, 1), argv + argc}));
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return InvalidArgument("{}; see tidingsd --help", WithoutPassword(error.what()));
  }
  if (reference->count() > 0) {
    fmt::print("{}", SettingsReference());
    return std::nullopt;
  }

  Invocation invocation;
  TIDINGS_ASSIGN_OR_RETURN(invocation.settings, GatherSettings(app, file));
  for (const auto& [parser, subcommand] : parsers) {
    if (!parser->parsed()) continue;
    invocation.subcommand = subcommand;
    for (const Subcommand::Option& option : subcommand->options) {
      invocation.arguments.Set(option.name,
                               parser->get_option(std::string(option.name))->results());
    }
  }
  return invocation;
}

}  // namespace tidings
