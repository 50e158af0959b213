#include "storage/postgres/copy_claim.h"

#include "storage/postgres/database_url.h"
#include "storage/postgres/migrations.h"

namespace tidings {
namespace {

// The lock lasts as long as the session, which the keepalives end if this machine vanishes.
constexpr std::string_view kTakeCopyLock = R"sql(
SET search_path = "{0}"; SET synchronous_commit = on; SET idle_session_timeout = 0;
SET default_transaction_isolation = 'read committed';
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SELECT pg_try_advisory_lock(hashtext('tidings copy'), hashtext('{0}')),
       to_regclass('tidings_format') IS NOT NULL)sql";

absl::Status CannotClaim(const std::string& place, const absl::Status& cause) {
  return {cause.code(), fmt::format("cannot use {}: {}", place, MessageOf(cause))};
}

}  // namespace

absl::StatusOr<CopyClaim> CopyClaim::Take(const std::string& url) {
  TIDINGS_ASSIGN_OR_RETURN(const auto parsed, pgstore::DatabaseUrl::Parse(url));
  CopyClaim claim;
  claim.place_ = parsed.Describe();
  auto connection = postgres::Connection::OpenPrimary(
      parsed.settings, [](Duration silence) { return silence < postgres::kStatementTimeout; });
  if (!connection.ok()) return CannotClaim(claim.place_, connection.status());
  claim.connection_ = *std::move(connection);
  TIDINGS_RETURN_IF_ERROR(claim.Acquire(parsed.schema));
  return claim;
}

// A broker updates the same row as it joins, so either it sees the mark or this sees it.
absl::Status CopyClaim::MarkUnfinished() {
  TIDINGS_RETURN_IF_ERROR(Run("BEGIN; UPDATE cluster SET unfinished_copy = true").status());
  absl::Status unused = CheckNoBroker();
  TIDINGS_RETURN_IF_ERROR(Run(unused.ok() ? "COMMIT" : "ROLLBACK").status());
  return unused;
}

absl::Status CopyClaim::MarkFinished() {
  return Run("UPDATE cluster SET unfinished_copy = false").status();
}

absl::Status CopyClaim::Acquire(const std::string& schema) {
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows lock, Run(fmt::format(kTakeCopyLock, schema)));
  if (!lock.IsTrue(0, 0))
    return FailedPrecondition("another migration is using {}; wait for it to end", place_);
  if (!lock.IsTrue(0, 1)) return absl::OkStatus();

  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows format,
                           Run("SELECT max(version) FROM tidings_format"));
  if (const absl::Status known = pgstore::CheckFormat(format.Integer(0, 0)); !known.ok())
    return CannotClaim(place_, known);
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows mark,
                           Run("SELECT bool_or(unfinished_copy) FROM cluster"));
  found_ = mark.IsTrue(0, 0) ? Found::kUnfinishedCopy : Found::kStore;
  return CheckNoBroker();
}

absl::Status CopyClaim::CheckNoBroker() {
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows live,
                           Run("SELECT count(*) FROM members WHERE renewed_at + lease >= now()"));
  if (live.Integer(0, 0) == 0) return absl::OkStatus();
  return FailedPrecondition(
      "{} is in use; stop all of its brokers, and after a kill wait for their leases to run out",
      place_);
}

absl::StatusOr<postgres::Rows> CopyClaim::Run(const std::string& statements) {
  absl::StatusOr<postgres::Rows> rows = connection_->Run(statements);
  if (!rows.ok()) return CannotClaim(place_, rows.status());
  return rows;
}

}  // namespace tidings
