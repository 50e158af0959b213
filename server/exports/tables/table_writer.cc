#include "server/exports/tables/table_writer.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <optional>
#include <utility>

#include "server/exports/tables/bookkeeping.h"
#include "server/exports/tables/stride.h"
#include "server/exports/tables/worklist.h"
#include "server/resource/table_export_config.h"
#include "server/sinks/mandate.h"

namespace tidings {
namespace {

using postgres::Connection;

// After this long, a write starts no more transactions and leaves the rest to be delivered again.
constexpr std::chrono::seconds kWritePatience{5};

class TableWriter final : public ExportWriter {
 public:
  TableWriter(const ExportSource& source, std::string schema, std::shared_ptr<postgres::Pool> pool,
              std::shared_ptr<WriterTurns> turns)
      : record_(source.subscription),
        subscription_(record_->resource.subscription()),
        catalog_(source.catalog),
        mandate_(source.mandate),
        schema_(std::move(schema)),
        pool_(std::move(pool)),
        turns_(std::move(turns)),
        schemas_(source.catalog, source.schemas),
        progress_(postgres::QuotedName(schema_), record_->subscription_id()) {}

  ~TableWriter() override {
    if (!progress_.has_written() || is_broken_) return;
    if (const absl::Status status = Tidy(); !status.ok()) {
      spdlog::warn("could not tidy the progress of {}: {}", Quoted(subscription_.name()),
                   MessageOf(status));
    }
  }

  absl::Status Open() {
    TIDINGS_ASSIGN_OR_RETURN(const postgres::Pool::Loan connection, pool_->Borrow());
    schemas_.Refresh(*record_);
    TIDINGS_RETURN_IF_ERROR(Describe(*connection));
    TIDINGS_RETURN_IF_ERROR(RowMaker(subscription_, schemas_, table_.columns).Prepare());
    return PrepareOwnTables(*connection, table_.schema);
  }

  absl::Status Write(const Delivery& delivery, Now /*now*/, Written& written) override {
    const std::lock_guard turn(turns_->mutex);
    if (!TakeTurn(delivery.grant.lease)) return absl::OkStatus();
    absl::Status status = WriteInTurn(delivery, written);
    rows_.reset();  // Its buffers are as large as the largest row.
    is_broken_ = !status.ok();
    return status;
  }

  void Forget(std::span<const AckRun> acked) override { progress_.Forget(acked); }

 private:
  // A delivery's messages may have been stored under a later lease, acked and forgotten: by another
  // writer, or by this one if the lease ran out. Such a delivery is left alone, which is always
  // safe.
  bool TakeTurn(LeaseId lease) {
    if (turns_->highest_lease != highest_lease_seen_) lowest_lease_ = turns_->highest_lease;
    highest_lease_seen_ = turns_->highest_lease = std::max(turns_->highest_lease, lease);
    return lease >= lowest_lease_;
  }

  absl::Status WriteInTurn(const Delivery& delivery, Written& written) {
    TIDINGS_ASSIGN_OR_RETURN(const postgres::Pool::Loan connection, pool_->Borrow());
    if (!std::exchange(has_swept_, true)) {
      // A former owner that froze in a transaction would keep the lock for a minute. If this is
      // not allowed, the export only waits that long.
      EndSilentHolder(*connection, progress_.LockName()).IgnoreError();
      TIDINGS_RETURN_IF_ERROR(SweepOwnTables(*connection, table_.schema));
    }
    schemas_.Refresh(*record_);

    TIDINGS_RETURN_IF_ERROR(Begin(*connection));
    Worklist work(delivery, written);
    TIDINGS_ASSIGN_OR_RETURN(auto in_table, progress_.Read(*connection, delivery));
    work.Skip(std::move(in_table));

    const std::size_t total = work.size();
    const auto deadline = std::chrono::steady_clock::now() + kWritePatience;
    // Asked under the lock. If it holds, a later owner will find this transaction's progress. If
    // not, that owner may have stored these messages already, and forgotten them.
    for (Stride stride(total); mandate_->holds();) {
      TIDINGS_RETURN_IF_ERROR(Try(*connection, delivery, work, stride));
      if (work.size() == 0 || (work.size() < total && std::chrono::steady_clock::now() > deadline))
        return absl::OkStatus();
      TIDINGS_RETURN_IF_ERROR(Begin(*connection));
    }
    return RollBack(*connection);
  }

  // Starts a transaction, during which the table is as `table_` says.
  absl::Status Begin(Connection& connection) {
    const absl::StatusOr<postgres::Rows> version = connection.Run(
        fmt::format("BEGIN; {}; LOCK ONLY {} IN ROW EXCLUSIVE MODE; {}",
                    LockStatement(progress_.LockName()), table_.sql_name, table_.VersionQuery()));
    if (!version.ok()) return AsFaultOfDestination(version.status());
    if (version->Text(0, 0) != version_) {
      rows_.reset();
      TIDINGS_RETURN_IF_ERROR(Describe(connection));
      version_ = version->Text(0, 0);
    }
    if (rows_) return absl::OkStatus();
    return rows_.emplace(subscription_, schemas_, table_.columns).Prepare();
  }

  absl::Status Describe(Connection& connection) {
    absl::StatusOr<Table> table =
        Table::Describe(connection, schema_, TableOf(subscription_.bigquery_config()));
    if (!table.ok()) return AsFaultOfDestination(table.status());
    table_ = *std::move(table);
    return absl::OkStatus();
  }

  // Ends the transaction, with some of the next messages or with nothing.
  absl::Status Try(Connection& connection, const Delivery& delivery, Worklist& work,
                   Stride& stride) {
    const auto start = std::chrono::steady_clock::now();
    Worklist::Attempt attempt;
    Loader loader(connection, table_, subscription_.enable_message_ordering());
    absl::Status status = work.Load(std::min(stride.next(), max_rows_), *rows_, loader, attempt);
    if (status.ok()) status = Commit(connection, delivery, attempt.stored);
    if (status.ok()) {
      stride.OnStored(attempt.count);
      work.Settle(std::move(attempt));
      return status;
    }

    if (absl::IsInvalidArgument(status)) {
      stride.OnRefused(attempt.count);
      if (attempt.count == 1) work.RejectFirst(status);
    } else if (absl::IsDeadlineExceeded(status) && attempt.count > 1 &&
               std::chrono::steady_clock::now() - start >= postgres::kStatementTimeout) {
      max_rows_ = attempt.count / 16 + 1;  // Or a slow trigger would stop the export for good.
    } else {
      return status;
    }
    return RollBack(connection);
  }

  // A deferred constraint fails the COMMIT as any other fails the COPY.
  absl::Status Commit(Connection& connection, const Delivery& delivery,
                      std::span<const RunPart> stored) {
    if (stored.empty()) return RollBack(connection);
    TIDINGS_RETURN_IF_ERROR(progress_.Record(connection, delivery, stored));
    TIDINGS_RETURN_IF_ERROR(connection.Run("COMMIT").status());
    progress_.OnCommitted(delivery.grant.lease, stored);
    if (std::ranges::any_of(stored, [](const RunPart& part) { return part.run->failures > 0; }))
      lowest_lease_ = delivery.grant.lease;
    return absl::OkStatus();
  }

  static absl::Status RollBack(Connection& connection) {
    return AsFaultOfDestination(connection.Run("ROLLBACK").status());
  }

  absl::Status Tidy() {
    TIDINGS_ASSIGN_OR_RETURN(const postgres::Pool::Loan connection, pool_->Borrow());
    const RecordPtr current = catalog_.Find(subscription_.name());
    const bool is_deleted = !current || current->subscription_id() != record_->subscription_id();
    return is_deleted ? progress_.EraseAll(*connection) : progress_.EraseForgotten(*connection);
  }

  const RecordPtr record_;
  const pubsub::Subscription& subscription_;
  const Catalog& catalog_;
  const Mandate* const mandate_;
  const std::string schema_;
  const std::shared_ptr<postgres::Pool> pool_;
  const std::shared_ptr<WriterTurns> turns_;
  LeaseId highest_lease_seen_ = LeaseId::kNone;
  LeaseId lowest_lease_ = LeaseId::kNone;  // That may still be written.

  MessageSchemas schemas_;
  Progress progress_;
  Table table_;
  std::string version_;           // Of `table_`, if that was read under a lock.
  std::optional<RowMaker> rows_;  // During a write.
  std::size_t max_rows_ = std::numeric_limits<std::size_t>::max();  // In a transaction.
  bool has_swept_ = false;
  bool is_broken_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ExportWriter>> OpenTableWriter(const ExportSource& source,
                                                              const std::string& schema,
                                                              std::shared_ptr<postgres::Pool> pool,
                                                              std::shared_ptr<WriterTurns> turns) {
  auto writer = std::make_unique<TableWriter>(source, schema, std::move(pool), std::move(turns));
  TIDINGS_RETURN_IF_ERROR(writer->Open());
  return writer;
}

}  // namespace tidings
