#include "server/operations/backups.h"

#include "server/resource/timestamps.h"
#include "storage/backups.h"

namespace tidings {
namespace {

absl::Status NoBackupDirectory(const Broker& broker) {
  if (broker.peers() != nullptr)
    return FailedPrecondition(
        "a cluster's data is in PostgreSQL; back it up with that server's tools");
  return FailedPrecondition("the broker has nowhere to keep backups; start it with --backup-dir");
}

v1::Backup ToBackupProto(const BackupSummary& summary) {
  v1::Backup backup;
  backup.set_id(summary.id);
  *backup.mutable_create_time() = ToTimestamp(summary.time);
  backup.set_size_bytes(static_cast<std::int64_t>(summary.bytes));
  return backup;
}

}  // namespace

void CreateBackup(Broker& broker, const v1::CreateBackupRequest& /*request*/,
                  Admin::Respond<v1::Backup> respond) {
  Backups* backups = broker.store().backups();
  if (backups == nullptr) return respond(NoBackupDirectory(broker));
  backups->Create(
      [respond = std::move(respond)](const absl::StatusOr<BackupSummary>& made) mutable {
        made.ok() ? respond(ToBackupProto(*made)) : respond(made.status());
      });
}

void ListBackups(Broker& broker, const v1::ListBackupsRequest& /*request*/,
                 Admin::Respond<v1::ListBackupsResponse> respond) {
  Backups* backups = broker.store().backups();
  if (backups == nullptr) return respond(NoBackupDirectory(broker));
  backups->List([respond = std::move(respond)](
                    const absl::StatusOr<std::vector<BackupSummary>>& found) mutable {
    if (!found.ok()) return respond(found.status());
    v1::ListBackupsResponse response;
    for (const BackupSummary& summary : *found) *response.add_backups() = ToBackupProto(summary);
    respond(std::move(response));
  });
}

}  // namespace tidings
