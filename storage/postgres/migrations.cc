#include "storage/postgres/migrations.h"

#include <array>

#include "storage/postgres/format_1/erasures.h"
#include "storage/postgres/format_1/partitions.h"
#include "storage/postgres/format_1/roster.h"
#include "storage/postgres/format_1/tables.h"
#include "storage/postgres/format_1/upkeep.h"

namespace tidings::pgstore {
namespace {

// One statement, so that a broker which stops meanwhile cannot keep the lock.
constexpr std::string_view kMigrationFrame = R"sql(
DO $frame$ BEGIN
  SET LOCAL lock_timeout = 0;
  PERFORM pg_advisory_xact_lock(hashtext('tidings migration'), hashtext('{schema}'));
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '{schema}') THEN
    CREATE SCHEMA "{schema}";
  END IF;
  IF NOT EXISTS (SELECT FROM pg_tables
                 WHERE schemaname = '{schema}' AND tablename = 'tidings_format') THEN
    CREATE TABLE tidings_format AS SELECT 0 AS version;
  END IF;
  IF (SELECT version FROM tidings_format) = {format} - 1 THEN
    EXECUTE $migration${migration}$migration$;
    UPDATE tidings_format SET version = {format};
  END IF;
END $frame$)sql";

absl::StatusOr<std::int64_t> ReadFormat(postgres::Connection& connection) {
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows stamp,
                           connection.Run("SELECT to_regclass('tidings_format') IS NOT NULL"));
  if (!stamp.IsTrue(0, 0)) return 0;
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows format,
                           connection.Run("SELECT max(version) FROM tidings_format"));
  return format.Integer(0, 0);
}

}  // namespace

std::span<const std::string> Migrations() {
  static const std::array kAll = {fmt::format("{}{}{}{}{}", kFormat1Tables, kFormat1Erasures,
                                              kFormat1Partitions, kFormat1Roster, kFormat1Upkeep)};
  return kAll;
}

absl::Status Migrate(postgres::Connection& connection, const std::string& schema,
                     std::span<const std::string> migrations) {
  TIDINGS_ASSIGN_OR_RETURN(const std::int64_t found, ReadFormat(connection));
  for (auto done = static_cast<std::size_t>(found); done < migrations.size(); ++done) {
    const absl::Status status =
        connection
            .Run(fmt::format(kMigrationFrame, fmt::arg("schema", schema),
                             fmt::arg("format", done + 1), fmt::arg("migration", migrations[done])))
            .status();
    if (status.ok()) continue;
    return FailedPrecondition(
        "cannot bring the tables to format {}: {}; the role must own the database or the schema, "
        "and the schema must hold nothing else",
        done + 1, MessageOf(status));
  }
  return absl::OkStatus();
}

absl::Status CheckFormat(std::int64_t format) {
  if (format <= std::ssize(Migrations())) return absl::OkStatus();
  return FailedPrecondition(
      "its tables have format {}, and this tidingsd knows formats up to {}; run a newer one",
      format, Migrations().size());
}

}  // namespace tidings::pgstore
