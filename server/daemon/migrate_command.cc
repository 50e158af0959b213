#include "server/daemon/migrate_command.h"

#include "core/byte_size.h"
#include "server/daemon/process.h"
#include "server/maintenance/migration.h"

namespace tidings {
namespace {

absl::Status NamingFlag(std::string_view flag, const absl::Status& status) {
  return status.ok() ? status : InvalidArgument("{} is not valid; {}", flag, MessageOf(status));
}

// `flag` is --from or --to. Without it, the place is the cluster of the settings.
absl::StatusOr<StorePlace> PlaceOf(const std::string& flag, const Settings& settings,
                                   const Arguments& arguments) {
  const std::string blob_flag = flag + "-blob-store";
  const std::string given = arguments.Has(flag) ? arguments.Last(flag) : settings.store;
  if (given.empty()) return InvalidArgument("give {} a data directory or a postgres:// URL", flag);
  // A connection string, or a URL with a slip in it, must not become a directory's name.
  if (given.find_first_of(":=") == std::string::npos || given.starts_with('/') ||
      given.starts_with("./")) {
    if (given.starts_with('~'))
      return InvalidArgument("only a shell expands ~, so give {} the full path", flag);
    if (!arguments.Has(blob_flag)) return StorePlace{.directory = given};
    return InvalidArgument("a data directory has no blob store; leave out {}", blob_flag);
  }
  TIDINGS_RETURN_IF_ERROR(NamingFlag(flag, CheckStoreUrl(given)));
  StorePlace place{.url = given, .blob_url = given == settings.store ? settings.blob_store : ""};
  if (arguments.Has(blob_flag)) place.blob_url = arguments.Last(blob_flag);
  if (!place.blob_url.empty())
    TIDINGS_RETURN_IF_ERROR(NamingFlag(blob_flag, CheckBlobStoreUrl(place.blob_url)));
  return place;
}

absl::Status RunMigrate(const Settings& settings, const Arguments& arguments) {
  SetUpProcess(settings.log_level, settings.logs_json);
  TIDINGS_ASSIGN_OR_RETURN(const StorePlace source, PlaceOf("--from", settings, arguments));
  TIDINGS_ASSIGN_OR_RETURN(const StorePlace target, PlaceOf("--to", settings, arguments));
  TIDINGS_ASSIGN_OR_RETURN(const CopySummary copied, Migrate(source, target));
  fmt::print(
      "Copied and verified: topics {}, subscriptions {}, other resources {}, batches of messages "
      "{}; {} in all.\nServe {} with {}, and the same keyring and admin-key.\nThe source is as it "
      "was. Never serve both: they would deliver the same messages.\n",
      copied.topics, copied.subscriptions, copied.other_resources, copied.batches,
      ByteSizeText(copied.bytes), target.Describe(),
      target.is_directory()     ? "--data-dir"
      : target.blob_url.empty() ? "--store"
                                : "--store and --blob-store");
  return absl::OkStatus();
}

}  // namespace

Subcommand MigrateCommand() {
  return {
      .name = "migrate",
      .help = "Copy all data from a store that is not in use into an empty one, and verify it.",
      .options = {{"--from", "STORE", "A data directory or a postgres:// URL. Default: --store"},
                  {"--to", "STORE", "The same, for the copy. Default: --store"},
                  {"--from-blob-store", "URL", "The source's --blob-store, if it has one."},
                  {"--to-blob-store", "URL", "The --blob-store that the copy will have."}},
      .run = RunMigrate};
}

}  // namespace tidings
