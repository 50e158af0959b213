#include "storage/postgres/janitor.h"

#include <algorithm>

namespace tidings::pgstore {
namespace {

// A shelf is cheapest to clear while its pages are still only in the server's memory.
constexpr std::chrono::milliseconds kFreeingDelay{50};

}  // namespace

// What it does can be done again, so it waits for no disk and no standby.
Janitor::Janitor(Database& database, Duration grace, bool is_capped)
    : database_(database),
      grace_(grace),
      interval_(std::chrono::seconds(is_capped ? 1 : 5)),
      link_(database, "SET synchronous_commit = off") {}

absl::Status Janitor::Start() {
  TIDINGS_RETURN_IF_ERROR(Measure());
  TIDINGS_RETURN_IF_ERROR(TidyShelves());
  loop_.RunBy(SteadyNow() + kFreeingDelay);
  return absl::OkStatus();
}

void Janitor::NoteWrite(std::int64_t growth, bool needs_tidying) {
  stored_bytes_ += growth;
  if (needs_tidying) loop_.RunBy(SteadyNow() + kFreeingDelay);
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
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows advanced, link_.Call("SELECT advance_erasures()"));
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows freed,
                           link_.Call("SELECT free_erased($1)", {grace_.count()}));
  TIDINGS_RETURN_IF_ERROR(TidyShelves());
  return advanced.IsTrue(0, 0) || freed.IsTrue(0, 0);
}

absl::Status Janitor::TidyShelves() {
  const bool is_thorough = SteadyNow() >= next_thorough_tidying_;
  const absl::StatusOr<postgres::Rows> shelf = link_.Call("SELECT tidy_shelves($1)", {is_thorough});
  database_.set_shelf(shelf.ok() ? shelf->Integer(0, 0) : 0);
  if (is_thorough) next_thorough_tidying_ = SteadyNow() + std::chrono::seconds(1);
  return shelf.status();
}

}  // namespace tidings::pgstore
