#include "server/maintenance/migration.h"

#include <spdlog/spdlog.h>

#include "core/paths.h"
#include "server/maintenance/build_directory.h"
#include "server/maintenance/directory_contents.h"
#include "storage/postgres/copy_claim.h"
#include "storage/postgres/postgres_store.h"

namespace tidings {
namespace {

absl::StatusOr<std::unique_ptr<OfflineStore>> OpenDatabase(const StorePlace& place) {
  TIDINGS_ASSIGN_OR_RETURN(std::unique_ptr<Store> store,
                           OpenPostgresStore({.url = place.url, .blob_url = place.blob_url}));
  return OfflineStore::Open(std::move(store));
}

absl::Status WithDatabaseContents(const StorePlace& place,
                                  absl::FunctionRef<absl::Status(StoreContents&)> use) {
  TIDINGS_ASSIGN_OR_RETURN(const CopyClaim claim, CopyClaim::Take(place.url));
  if (claim.found() == CopyClaim::Found::kNothing)
    return NotFound("there is no store in {}; check --from", place.Describe());
  if (claim.found() == CopyClaim::Found::kUnfinishedCopy) {
    return FailedPrecondition("a migration into {} did not finish; run that one again",
                              place.Describe());
  }
  TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<OfflineStore> store, OpenDatabase(place));
  return use(*store);
}

absl::StatusOr<CopySummary> CopyIntoDatabase(StoreContents& source, const StorePlace& place) {
  TIDINGS_ASSIGN_OR_RETURN(CopyClaim claim, CopyClaim::Take(place.url));
  TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<OfflineStore> target, OpenDatabase(place));
  if (claim.found() == CopyClaim::Found::kUnfinishedCopy) {
    spdlog::info("Erasing what an interrupted migration has left");
    TIDINGS_RETURN_IF_ERROR(EraseCopy(*target));
  }
  // Before the mark, which would let the next run erase it.
  TIDINGS_ASSIGN_OR_RETURN(const bool is_empty, IsEmpty(*target));
  if (!is_empty) {
    return AlreadyExists("{} holds data already; name a new database, or another schema",
                         place.Describe());
  }
  TIDINGS_RETURN_IF_ERROR(claim.MarkUnfinished());
  TIDINGS_ASSIGN_OR_RETURN(const CopySummary summary, CopyStore(source, *target));
  TIDINGS_RETURN_IF_ERROR(claim.MarkFinished());
  return summary;
}

absl::StatusOr<CopySummary> CopyIntoDirectory(StoreContents& source, const StorePlace& place) {
  return BuildDirectory<CopySummary>(
      place.directory, [&](const HeldDirectory& fresh) -> absl::StatusOr<CopySummary> {
        TIDINGS_ASSIGN_OR_RETURN(const auto target, OfflineStore::Open(fresh));
        return CopyStore(source, *target);
      });
}

}  // namespace

std::string StorePlace::Describe() const {
  return is_directory() ? Quoted(directory) : DescribePostgresUrl(url);
}

absl::StatusOr<CopySummary> Migrate(const StorePlace& source, const StorePlace& target) {
  if (source.is_directory() && target.is_directory() &&
      IsWithin(target.directory, source.directory).value_or(false))
    return InvalidArgument("the source stays as it is; name a new directory outside it");
  if (!source.is_directory() && source.url == target.url)
    return InvalidArgument("the source and the target are one store; name another for either");
  CopySummary summary;
  const auto copy = [&](StoreContents& contents) {
    TIDINGS_ASSIGN_OR_RETURN(summary, target.is_directory() ? CopyIntoDirectory(contents, target)
                                                            : CopyIntoDatabase(contents, target));
    return absl::OkStatus();
  };
  TIDINGS_RETURN_IF_ERROR(source.is_directory() ? WithDirectoryContents(source.directory, copy)
                                                : WithDatabaseContents(source, copy));
  return summary;
}

}  // namespace tidings
