#include "server/exports/tables/bookkeeping.h"

namespace tidings {
namespace {

std::string LockKeyOf(std::string_view name) {
  return fmt::format("hashtextextended({}, 0)",
                     postgres::QuotedText(fmt::format("tidings {}", name)));
}

}  // namespace

absl::Status PrepareOwnTables(postgres::Connection& connection, const std::string& schema) {
  const std::string progress = fmt::format("{}.{}", schema, kProgressTable);
  const std::string changes = fmt::format("{}.{}", schema, kChangesTable);
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows found, connection.Run(R"(
      SELECT bool_and(to_regclass(name) IS NOT NULL),
             bool_and(has_table_privilege(to_regclass(name), privilege))
      FROM unnest(ARRAY[$1, $2]) name,
           unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) privilege)",
                                                                      {progress, changes}));
  if (found.IsTrue(0, 0)) {
    if (found.IsTrue(0, 1)) return absl::OkStatus();
    return absl::PermissionDeniedError(
        fmt::format("the broker may not use its tables {} and {}; grant it ALL on them",
                    kProgressTable, kChangesTable));
  }
  // A regclass follows its table through a rename, or a dump and restore.
  const absl::Status created = connection
                                   .Run(fmt::format(R"({};
      CREATE TABLE IF NOT EXISTS {} (
        subscription bigint, entry bigint, seek bigint NOT NULL, first_id bigint NOT NULL,
        last_id bigint NOT NULL, messages bytea NOT NULL,
        written timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (subscription, entry));
      CREATE TABLE IF NOT EXISTS {} (
        target regclass, key bytea, number text COLLATE "C" NOT NULL, PRIMARY KEY (target, key)))",
                                                    LockStatement(schema), progress, changes))
                                   .status();
  if (!absl::IsPermissionDenied(created)) return AsFaultOfDestination(created);
  return absl::PermissionDeniedError(
      fmt::format("the broker may not create its tables {} and {}; grant it CREATE on the schema",
                  kProgressTable, kChangesTable));
}

// No message is kept for more than 31 days of a broker's running time. The recursion steps from
// target to target in the index, where DISTINCT would read every row.
absl::Status SweepOwnTables(postgres::Connection& connection, const std::string& schema) {
  return AsFaultOfDestination(
      connection
          .Run(fmt::format(R"({3};
      DELETE FROM {0}.{1} WHERE written < now() - interval '90 days';
      WITH RECURSIVE targets (target) AS (
        SELECT 0::regclass
        UNION ALL
        SELECT (SELECT target FROM {0}.{2} WHERE target > t.target ORDER BY target LIMIT 1)
        FROM targets t WHERE target IS NOT NULL)
      DELETE FROM {0}.{2} WHERE ctid = ANY (ARRAY(
        SELECT c.ctid FROM targets t,
          LATERAL (SELECT ctid FROM {0}.{2} WHERE target = t.target LIMIT 100000) c
        WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = t.target) LIMIT 100000)))",
                           schema, kProgressTable, kChangesTable, LockStatement(schema)))
          .status());
}

std::string LockStatement(std::string_view name) {
  return fmt::format("SELECT pg_advisory_xact_lock({})", LockKeyOf(name));
}

// pg_locks shows a key of 64 bits in two halves.
absl::Status EndSilentHolder(postgres::Connection& connection, std::string_view name) {
  return connection
      .Run(fmt::format(R"(
      SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
      WHERE locktype = 'advisory' AND granted AND objsubid = 1
        AND (classid::bigint << 32 | objid::bigint) = {}
        AND datname = current_database() AND usename = session_user AND wait_event_type = 'Client'
        AND state_change < now() - interval '0.5 s')",
                       LockKeyOf(name)))
      .status();
}

absl::Status AsFaultOfDestination(const absl::Status& status) {
  return absl::IsInvalidArgument(status) ? absl::FailedPreconditionError(status.message()) : status;
}

}  // namespace tidings
