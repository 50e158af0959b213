#include "storage/postgres/link.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "storage/postgres/loop.h"

namespace tidings::pgstore {
namespace {

// The work that has queued up behind a long wait fails in this time, with no wait of its own.
constexpr std::chrono::milliseconds kRestAfterFault{100};

}  // namespace

absl::StatusOr<postgres::Rows> Link::Call(const char* statement,
                                          const postgres::Parameters& parameters) {
  TIDINGS_RETURN_IF_ERROR(Prepare());
  has_begun_ = false;
  absl::StatusOr<postgres::Rows> rows = session_.connection->CallAndCommit(statement, parameters);
  if (!rows.ok()) return Fail(rows.status());
  return rows;
}

absl::Status Link::Begin(const std::function<absl::Status(postgres::Connection&)>& work) {
  TIDINGS_RETURN_IF_ERROR(Prepare());
  if (const absl::Status status = work(*session_.connection); !status.ok()) return Fail(status);
  has_begun_ = true;
  return absl::OkStatus();
}

absl::Status Link::Prepare() {
  if (!has_begun_ && (!session_.connection || losses_when_connected_ != database_.losses() ||
                      !session_.connection->IsReusable())) {
    if (SteadyNow() < resting_until_) return OutOfService();
    if (const absl::Status status = Connect(); !status.ok()) return Fail(status);
  }
  const absl::Status status = database_.EndLostSessions(*session_.connection);
  return status.ok() ? status : Fail(status);
}

absl::Status Link::Connect() {
  session_ = {};
  losses_when_connected_ = database_.losses();
  TIDINGS_ASSIGN_OR_RETURN(session_, database_.Connect());
  ++connections_;
  return setup_.empty() ? absl::OkStatus() : session_.connection->Run(setup_).status();
}

absl::Status Link::Fail(const absl::Status& cause) {
  const Database::Session failed = std::exchange(session_, {});
  has_begun_ = false;
  if (failed.connection && !failed.connection->is_lost()) {
    spdlog::warn("A statement of the store failed: {}", MessageOf(cause));
    return Unavailable("{}; retry", MessageOf(cause));
  }
  if (failed.connection) database_.NoteLost(failed.backend);
  resting_until_ = SteadyNow() + kRestAfterFault;
  return database_.NoteFault(cause);
}

}  // namespace tidings::pgstore
