#include "storage/postgres/lease.h"

#include <algorithm>
#include <utility>

namespace tidings::pgstore {
namespace {

constexpr int kRenewalsPerLease = 6;
constexpr std::chrono::milliseconds kRenewalRetry{200};
constexpr int kEnrolmentTries = 10;

}  // namespace

// A lock that another broker keeps must not hold up the next renewal for long.
Lease::Lease(Database& database, Feed& feed, std::string bucket)
    : database_(database),
      feed_(feed),
      bucket_(std::move(bucket)),
      link_(database, "SET lock_timeout = '1s'") {}

absl::Status Lease::Join(std::string card, Duration length, RosterFollower follower) {
  length_ = length;
  Instant sent;
  absl::Status enrolled;
  int tries = 0;
  do {
    sent = SteadyNow();
    enrolled = Enrol(card);
  } while (absl::IsUnavailable(enrolled) && database_.health().ok() && ++tries < kEnrolmentTries);
  TIDINGS_RETURN_IF_ERROR(enrolled);
  renewed_on_connection_ = link_.connections();
  database_.NoteJoined();
  TIDINGS_RETURN_IF_ERROR(feed_.Follow(std::move(follower)));
  held_until_ = sent + length;
  const std::lock_guard lock(mutex_);
  card_ = std::move(card);
  has_joined_ = true;
  loop_.RunBy(sent + length / kRenewalsPerLease);
  return absl::OkStatus();
}

void Lease::SetCard(std::string card, Callback<absl::Status> done) {
  const std::lock_guard lock(mutex_);
  card_ = std::move(card);
  waiting_.push_back(std::move(done));
  loop_.RunNow();
}

void Lease::Leave(Callback<absl::Status> done) {
  const std::lock_guard lock(mutex_);
  has_left_ = true;
  waiting_.push_back(std::move(done));
  loop_.RunNow();
}

Instant Lease::Step() {
  std::unique_lock lock(mutex_);
  const std::string card = card_;
  const bool is_member = has_joined_ && !has_left_;
  std::vector<Callback<absl::Status>> waiting = std::exchange(waiting_, {});
  lock.unlock();
  if (!is_member && waiting.empty()) return kNever;

  const Instant start = SteadyNow();
  const absl::Status status = is_member ? Renew(card) : TakeOff(database_.broker(), false);
  for (Callback<absl::Status>& done : waiting) feed_.AnswerAfterCatchUp(status, std::move(done));
  if (!is_member) return kNever;
  const Duration interval = length_ / kRenewalsPerLease;
  return status.ok() ? start + interval : SteadyNow() + std::min<Duration>(interval, kRenewalRetry);
}

absl::Status Lease::Renew(const std::string& card) {
  TIDINGS_RETURN_IF_ERROR(link_.Prepare());
  // A new connection may follow an outage, or lead to a server with another clock.
  const bool was_steady = renewed_on_connection_ == link_.connections();
  const Instant sent = SteadyNow();
  TIDINGS_ASSIGN_OR_RETURN(
      const postgres::Rows rows,
      link_.Call("SELECT * FROM renew($1, $2, $3)", {database_.broker(), was_steady, card}));
  renewed_on_connection_ = link_.connections();
  if (rows.size() == 0) {
    held_until_ = Instant();
    TIDINGS_RETURN_IF_ERROR(Enrol(card));
    HoldOnceCaughtUp(sent);
    return absl::OkStatus();
  }
  database_.NoteCommit();
  absl::Status status;
  for (int row = 0; row < rows.size() && !rows.IsNull(row, 1) && status.ok(); ++row)
    status = TakeOff(static_cast<BrokerId>(rows.Integer(row, 1)), true);
  HoldOnceCaughtUp(sent);
  if (!rows.IsTrue(0, 0)) status.Update(Enrol(card));
  return status;
}

absl::Status Lease::Enrol(const std::string& card) {
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows enrolled,
                           link_.Call("SELECT enrol($1, $2, $3, $4)",
                                      {database_.broker(), card, length_.count(), bucket_}));
  if (!enrolled.IsNull(0, 0)) return absl::OkStatus();
  return FailedPrecondition(
      "a migration into this store did not finish; run tidingsd migrate again");
}

void Lease::HoldOnceCaughtUp(Instant sent) {
  feed_.CatchUp([this, until = sent + length_](const absl::Status& status) {
    if (status.ok()) held_until_ = until;
  });
}

absl::Status Lease::TakeOff(BrokerId member, bool only_if_expired) {
  return link_.Call("SELECT take_off($1, $2, $3)", {database_.broker(), member, only_if_expired})
      .status();
}

}  // namespace tidings::pgstore
