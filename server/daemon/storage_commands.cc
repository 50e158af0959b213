#include "server/daemon/storage_commands.h"

#include <absl/strings/numbers.h>

#include "core/byte_size.h"
#include "core/utc_text.h"
#include "server/keys/keyring_file.h"
#include "server/maintenance/maintenance.h"
#include "storage/rocksdb/backup_directory.h"

namespace tidings {
namespace {

// Checking and copying need no key, so a keyring that is lost or broken stops neither.
void PrintMissingKeys(const Settings& settings, const Findings& findings) {
  absl::StatusOr<Keyring> keyring = InvalidArgument("no --keyring was given");
  if (!settings.keyring.empty()) keyring = ReadKeyringFile(settings.keyring);
  const std::vector<std::string> missing = findings.keys.MissingFrom(keyring.value_or(Keyring()));
  if (missing.empty()) return;
  fmt::print("Serving this data takes keys that are missing, as {}:\n",
             keyring.ok() ? "the keyring lacks them" : MessageOf(keyring.status()));
  for (const std::string& line : missing) fmt::print("  {}\n", line);
}

absl::Status RunCheck(const Settings& settings, const Arguments& /*arguments*/) {
  TIDINGS_ASSIGN_OR_RETURN(const Findings findings, CheckDirectory(settings.data_dir));
  fmt::print("{}", ToText(findings));
  PrintMissingKeys(settings, findings);
  if (!findings.is_whole()) {
    return DataLoss(
        "{} is damaged; restore a backup, or save what is left with tidingsd repair --into DIR",
        Quoted(settings.data_dir));
  }
  fmt::print("{} is whole.\n", Quoted(settings.data_dir));
  return absl::OkStatus();
}

absl::Status RunRepair(const Settings& settings, const Arguments& arguments) {
  const std::string target = arguments.Last("--into");
  TIDINGS_ASSIGN_OR_RETURN(const Findings findings, RepairDirectory(settings.data_dir, target));
  fmt::print("{}All that is readable is now in {}. Serve that with --data-dir.\n", ToText(findings),
             Quoted(target));
  PrintMissingKeys(settings, findings);
  return absl::OkStatus();
}

absl::Status PrintBackups(const std::string& directory) {
  TIDINGS_ASSIGN_OR_RETURN(const auto backups, BackupDirectory(directory).List());
  TIDINGS_ASSIGN_OR_RETURN(const auto incomplete, BackupDirectory(directory).ListIncomplete());
  if (backups.empty() && incomplete.empty())
    return NotFound("there is no backup in {}", Quoted(directory));
  fmt::print("{:<8}{:<22}{}\n", "ID", "TIME", "SIZE");
  for (const auto& [id, time, bytes] : backups)
    fmt::print("{:<8}{:<22}{}\n", id, UtcText(time), ByteSizeText(bytes));
  for (const std::uint32_t id : incomplete)
    fmt::print("{:<8}lacks files, and cannot be restored\n", id);
  return absl::OkStatus();
}

absl::Status RunRestore(const Settings& settings, const Arguments& arguments) {
  if (settings.backup_dir.empty()) return InvalidArgument("name the backups with --backup-dir");
  if (arguments.Has("--list")) return PrintBackups(settings.backup_dir);
  std::optional<std::uint32_t> id;
  if (arguments.Has("--id") &&
      (!absl::SimpleAtoi(arguments.Last("--id"), &id.emplace()) || id == 0))
    return InvalidArgument("--id is {}; use one that --list shows", Quoted(arguments.Last("--id")));
  TIDINGS_ASSIGN_OR_RETURN(const Restored restored,
                           RestoreBackup(settings.backup_dir, id, settings.data_dir));
  fmt::print("{}Backup {} of {} is verified, and restored into {}.\n", ToText(restored.findings),
             restored.backup.id, UtcText(restored.backup.time), Quoted(settings.data_dir));
  PrintMissingKeys(settings, restored.findings);
  return absl::OkStatus();
}

// So that nobody takes a verdict on some idle directory for one on their cluster.
auto OnDataDirectory(absl::Status (*run)(const Settings&, const Arguments&)) {
  return [run](const Settings& settings, const Arguments& arguments) {
    if (!settings.is_clustered()) return run(settings, arguments);
    return InvalidArgument(
        "this command works on a data directory, and a cluster has none; use PostgreSQL's own "
        "tools, or leave out --store");
  };
}

}  // namespace

std::vector<Subcommand> StorageCommands() {
  return {
      {"check",
       "Verify a data directory that is not in use, and say what any damage affects.",
       {},
       OnDataDirectory(RunCheck)},
      {"repair",
       "Save what can be saved of a data directory into a new one, and list what cannot.",
       {{"--into", "DIR", "The new data directory.", true}},
       OnDataDirectory(RunRepair)},
      {"restore",
       "Make a new data directory from a backup in --backup-dir, and verify it.",
       {{"--id", "ID", "Which backup. Default: the newest"},
        {"--list", "", "List the backups, and restore nothing."}},
       OnDataDirectory(RunRestore)},
  };
}

}  // namespace tidings
