#include "storage/postgres/janitor.h"

#include <algorithm>

namespace tidings::pgstore {
namespace {

// Pieces are cheapest to delete while their pages are still in the server's memory.
constexpr std::chrono::milliseconds kFreeingDelay{50};

// Autovacuum looks once a minute, in which time a busy broker leaves gigabytes behind.
constexpr std::int64_t kVacuumBytes = std::int64_t{256} << 20;
constexpr int kVacuumRestFactor = 5;

}  // namespace

// What it does can be done again, so it waits for no disk and no standby.
Janitor::Janitor(Database& database, Duration grace, bool is_capped)
    : database_(database),
      grace_(grace),
      interval_(std::chrono::seconds(is_capped ? 1 : 5)),
      link_(database, "SET synchronous_commit = off") {}

absl::Status Janitor::Start() {
  TIDINGS_RETURN_IF_ERROR(Measure());
  loop_.RunBy(SteadyNow() + kFreeingDelay);
  return absl::OkStatus();
}

void Janitor::NoteWrite(std::int64_t growth, bool has_erased) {
  stored_bytes_ += growth;
  if (has_erased) loop_.RunBy(SteadyNow() + kFreeingDelay);
}

std::uint64_t Janitor::stored_bytes() const { return std::max<std::int64_t>(stored_bytes_, 0); }

Instant Janitor::Step() {
  const absl::StatusOr<bool> has_more = Tidy();
  if (!has_more.ok()) return SteadyNow() + std::chrono::seconds(1);
  return *has_more ? SteadyNow() : next_round_;
}

absl::Status Janitor::Measure() {
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows total,
                           link_.Call("SELECT sum(log_bytes)::bigint FROM partitions"));
  stored_bytes_ = total.Integer(0, 0);
  return absl::OkStatus();
}

absl::StatusOr<bool> Janitor::Tidy() {
  // With no lease and no commits, nothing else would notice a recovery.
  if (!database_.health().ok()) {
    TIDINGS_RETURN_IF_ERROR(Link(database_).Call("UPDATE counters SET next_id = next_id").status());
    database_.NoteCommit();
  }
  if (SteadyNow() >= next_round_) {
    TIDINGS_RETURN_IF_ERROR(Measure());
    TIDINGS_RETURN_IF_ERROR(link_.Call("SELECT forget_tombstones()").status());
    next_round_ = SteadyNow() + interval_;
  }
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows freed,
                           link_.Call("SELECT free_erased($1)", {grace_.count()}));
  bytes_to_vacuum_ += freed.Integer(0, 0);
  TIDINGS_RETURN_IF_ERROR(VacuumIfDue());
  return !freed.IsNull(0, 0);
}

absl::Status Janitor::VacuumIfDue() {
  const Instant start = SteadyNow();
  if (bytes_to_vacuum_ < kVacuumBytes || start < next_vacuum_) return absl::OkStatus();
  bytes_to_vacuum_ = 0;
  // Truncating would lock writers out, and give back space that is about to be needed again.
  TIDINGS_RETURN_IF_ERROR(
      link_.Call("VACUUM (SKIP_LOCKED, TRUNCATE false) pieces, erased").status());
  next_vacuum_ = SteadyNow() + (SteadyNow() - start) * kVacuumRestFactor;
  return absl::OkStatus();
}

}  // namespace tidings::pgstore
