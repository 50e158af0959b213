#include "server/maintenance/maintenance.h"

#include "core/paths.h"
#include "core/system_now.h"
#include "server/maintenance/build_directory.h"
#include "server/maintenance/rescue.h"
#include "storage/rocksdb/backup_directory.h"
#include "storage/rocksdb/database.h"

namespace tidings {
namespace {

absl::StatusOr<Findings> RescueStamped(const DataDirectory& directory, OfflineStore* copy) {
  absl::Status stamp = directory.CheckStamp();
  if (!stamp.ok() && !absl::IsDataLoss(stamp)) return stamp;
  TIDINGS_ASSIGN_OR_RETURN(Findings findings, Rescue(directory, copy));
  if (!stamp.ok()) findings.faults.emplace_back(MessageOf(stamp));
  return findings;
}

// So that its backups go on in the same directory.
absl::Status TakeIdentity(const DataDirectory& directory, std::uint64_t identity) {
  if (identity == 0) return absl::OkStatus();
  TIDINGS_ASSIGN_OR_RETURN(const auto database, Database::Open(directory.database(), 0));
  return database->SetIdentity(identity);
}

}  // namespace

absl::StatusOr<Findings> CheckDirectory(const std::filesystem::path& directory) {
  TIDINGS_ASSIGN_OR_RETURN(const HeldDirectory held, DataDirectory::OpenAsItIs(directory));
  return RescueStamped(*held, nullptr);
}

absl::StatusOr<Findings> RepairDirectory(const std::filesystem::path& directory,
                                         const std::filesystem::path& target) {
  if (IsWithin(target, directory).value_or(false))
    return InvalidArgument(
        "a repair leaves the damaged directory as it is; name a new one outside it");
  TIDINGS_ASSIGN_OR_RETURN(const HeldDirectory damaged, DataDirectory::OpenAsItIs(directory));
  return BuildDirectory<Findings>(
      target, [&](const HeldDirectory& fresh) -> absl::StatusOr<Findings> {
        TIDINGS_ASSIGN_OR_RETURN(auto copy, OfflineStore::Open(fresh));
        TIDINGS_ASSIGN_OR_RETURN(Findings findings, RescueStamped(*damaged, copy.get()));
        TIDINGS_RETURN_IF_ERROR(copy->StartAfresh(SystemNow().wall, findings.highest_id));
        copy.reset();
        TIDINGS_RETURN_IF_ERROR(TakeIdentity(*fresh, findings.store_identity));
        return findings;
      });
}

absl::StatusOr<Restored> RestoreBackup(const std::filesystem::path& backups,
                                       std::optional<std::uint32_t> id,
                                       const std::filesystem::path& target) {
  return BuildDirectory<Restored>(
      target, [&](const HeldDirectory& fresh) -> absl::StatusOr<Restored> {
        Restored restored;
        TIDINGS_ASSIGN_OR_RETURN(restored.backup, BackupDirectory(backups).Extract(id, *fresh));
        TIDINGS_ASSIGN_OR_RETURN(restored.findings, Rescue(*fresh, nullptr));
        if (!restored.findings.is_whole()) {
          return DataLoss(
              "backup {} is not whole, so nothing was restored; try an earlier one.\n{}",
              restored.backup.id, ToText(restored.findings));
        }
        TIDINGS_ASSIGN_OR_RETURN(const auto store, OfflineStore::Open(fresh));
        TIDINGS_RETURN_IF_ERROR(
            store->StartAfresh(restored.backup.time, restored.findings.highest_id));
        return restored;
      });
}

}  // namespace tidings
