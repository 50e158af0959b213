#include "server/maintenance/directory_contents.h"

#include "server/maintenance/rescue.h"

namespace tidings {
namespace {

class DirectoryContents final : public StoreContents {
 public:
  explicit DirectoryContents(Salvage& salvage) : salvage_(salvage) {}

  absl::Status CheckWhole() const {
    if (salvage_.faults().empty() && !salvage_.may_lack_commits()) return absl::OkStatus();
    return DataLoss(
        "the source is damaged; tidingsd check says how, and what tidingsd repair or restore makes "
        "can be migrated");
  }

  absl::StatusOr<std::vector<CatalogEntry>> ReadCatalog() override {
    std::vector<CatalogEntry> entries;
    salvage_.ReadCatalog(entries);
    TIDINGS_RETURN_IF_ERROR(CheckWhole());
    return entries;
  }

  absl::StatusOr<std::uint64_t> ReadIdCeiling() override { return salvage_.id_ceiling(); }

  absl::Status VisitState(PartitionId id,
                          absl::FunctionRef<absl::Status(StateEntry)> visit) override {
    absl::Status status;
    salvage_.ReadState(id, {"", kEndOfState}, [&](StateEntry entry) {
      if (status.ok()) status = visit(std::move(entry));
    });
    return status.ok() ? CheckWhole() : status;
  }

  absl::Status VisitLog(PartitionId id, absl::FunctionRef<absl::Status(LogRecord)> visit) override {
    absl::Status status;
    salvage_.ReadLog(id, [&](LogRecord record) {
      if (status.ok()) status = CheckWhole();  // After damage, records may come twice.
      if (status.ok()) status = visit(std::move(record));
    });
    return status.ok() ? CheckWhole() : status;
  }

 private:
  Salvage& salvage_;
};

}  // namespace

absl::Status WithDirectoryContents(const std::filesystem::path& path,
                                   absl::FunctionRef<absl::Status(StoreContents&)> use) {
  TIDINGS_ASSIGN_OR_RETURN(const auto directory, DataDirectory::OpenAsItIs(path));
  TIDINGS_RETURN_IF_ERROR(directory->CheckStamp());
  return WithSalvage(*directory, [&](Salvage& salvage) {
    DirectoryContents contents(salvage);
    TIDINGS_RETURN_IF_ERROR(contents.CheckWhole());
    return use(contents);
  });
}

}  // namespace tidings
