#include "storage/postgres/database.h"

#include <spdlog/spdlog.h>

#include <limits>
#include <random>
#include <thread>

#include "storage/postgres/loop.h"
#include "storage/postgres/migrations.h"

namespace tidings::pgstore {
namespace {

using postgres::Connection;
using postgres::Rows;

// After this much silence, and again as often, another connection asks what a session is doing.
constexpr std::chrono::seconds kSuspectSilence{2};
constexpr std::chrono::seconds kLongestStandbyWait{4};
constexpr std::chrono::minutes kLongestStatement{30};

// There is no statement timeout, as a cancelled wait for a standby counts as success. The planner
// is held to indexes, as tables go from empty to huge and back faster than their statistics.
constexpr std::string_view kSessionSetup = R"sql(
SET search_path = "{}"; SET statement_timeout = 0; SET lock_timeout = '5s';
SET idle_in_transaction_session_timeout = '30s';
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SET default_transaction_isolation = 'read committed'; SET client_min_messages = 'warning';
SET standard_conforming_strings = on; SET array_nulls = on; SET work_mem = '32MB'; SET jit = off;
SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_generic_plan;
SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off;
SET enable_hashjoin = off; SET enable_mergejoin = off;
SELECT pid, extract(epoch FROM backend_start), current_setting('fsync'),
       current_setting('synchronous_commit'), current_setting('synchronous_standby_names'),
       current_setting('transaction_read_only')
FROM pg_stat_get_activity(pg_backend_pid()))sql";

// Gives the value of synchronous_commit that the session is to keep, whatever is reloaded later.
absl::StatusOr<std::string_view> CheckDurability(const Rows& settings) {
  const std::string_view commit = settings.Text(0, 3);
  if (settings.Text(0, 5) == "on")
    return FailedPrecondition("it is read-only, as a standby is; name the primary in the URL");
  if (settings.Text(0, 2) == "off")
    return FailedPrecondition("it has fsync=off, so a crash could lose messages; set fsync=on");
  if (commit == "off" || (commit == "local" && !settings.Text(0, 4).empty())) {
    return FailedPrecondition(
        "it has synchronous_commit={}, so a {} could lose messages; set synchronous_commit=on, at "
        "least for this role",
        commit, commit == "off" ? "crash" : "failover");
  }
  return commit == "local" ? "on" : commit;
}

std::string RowOf(const Database::Backend& backend) {
  return fmt::format("FROM pg_stat_get_activity({}) WHERE extract(epoch FROM backend_start) = {}",
                     backend.pid, postgres::QuotedText(backend.start));
}

std::int64_t DrawWriter() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>(1)(device);
}

}  // namespace

Database::Database(DatabaseUrl url) : url_(std::move(url)), writer_(DrawWriter()) {}

absl::Status Database::Start() {
  TIDINGS_ASSIGN_OR_RETURN(const Session session, OpenSession());
  Connection& connection = *session.connection;
  TIDINGS_ASSIGN_OR_RETURN(const Session other, OpenSession());
  if (other.backend == session.backend) {
    return FailedPrecondition(
        "it gives one session to several connections; connect to PostgreSQL itself, or set the "
        "pooler to session mode");
  }
  TIDINGS_RETURN_IF_ERROR(Migrate(connection, url_.schema));
  TIDINGS_ASSIGN_OR_RETURN(const Rows format,
                           connection.Run("SELECT max(version) FROM tidings_format"));
  TIDINGS_RETURN_IF_ERROR(CheckFormat(format.Integer(0, 0)));
  TIDINGS_ASSIGN_OR_RETURN(const Rows ids,
                           connection.Run("UPDATE counters SET last_broker = last_broker + 1 "
                                          "RETURNING last_broker, (SELECT id FROM cluster)"));
  if (ids.size() != 1) return DataLoss("its table of counters has been changed by hand");
  broker_ = static_cast<BrokerId>(ids.Integer(0, 0));
  id_ = ids.Text(0, 1);
  return absl::OkStatus();
}

absl::StatusOr<Database::Session> Database::Connect() {
  if (is_giving_up()) return Unavailable("the store is closing");
  TIDINGS_ASSIGN_OR_RETURN(Session session, OpenSession());
  TIDINGS_ASSIGN_OR_RETURN(
      const Rows found,
      session.connection->Run(
          fmt::format("SELECT version, id, set_config('application_name', session_name({}), false) "
                      "FROM tidings_format, cluster",
                      static_cast<std::uint64_t>(broker_))));
  if (found.size() != 1 || found.Text(0, 1) != id_)
    return FailedPrecondition(
        "it now holds another cluster's data; restart the broker to use that");
  TIDINGS_RETURN_IF_ERROR(CheckFormat(found.Integer(0, 0)));
  return session;
}

absl::StatusOr<Database::Session> Database::OpenSession() {
  const auto backend = std::make_shared<Backend>();
  auto patience = [this, backend, asked = Instant()](Duration silence) mutable {
    if (is_giving_up()) return false;
    if (silence < kSuspectSilence || SteadyNow() < asked + kSuspectSilence) return true;
    const bool is_working =
        backend->pid == 0 ? silence < 2 * kSuspectSilence : IsWorking(*backend, silence);
    asked = SteadyNow();
    return is_working;
  };
  TIDINGS_ASSIGN_OR_RETURN(auto connection, OpenPrimary(patience));
  TIDINGS_ASSIGN_OR_RETURN(const Rows settings,
                           connection->Run(fmt::format(kSessionSetup, url_.schema)));
  *backend = {settings.Integer(0, 0), std::string(settings.Text(0, 1))};
  TIDINGS_ASSIGN_OR_RETURN(const std::string_view commit, CheckDurability(settings));
  TIDINGS_RETURN_IF_ERROR(
      connection->Run(fmt::format("SET synchronous_commit = {}", commit)).status());
  return Session{std::move(connection), *backend};
}

absl::StatusOr<std::unique_ptr<Connection>> Database::OpenPrimary(Connection::Patience patience) {
  std::unique_lock lock(mutex_);
  const std::string likely = primary_address_;
  lock.unlock();
  TIDINGS_ASSIGN_OR_RETURN(auto connection,
                           Connection::OpenPrimary(url_.settings, std::move(patience), likely));
  lock.lock();
  primary_address_ = connection->address();
  return connection;
}

// No fixed deadline would suit both a lost connection and a large statement on a slow machine.
bool Database::IsWorking(const Backend& backend, Duration silence) {
  if (silence > kLongestStatement) return false;
  const auto other = OpenPrimary([](Duration waited) { return waited < kSuspectSilence; });
  if (!other.ok()) return false;
  // Between a statement and its commit a session may show as idle, but it is not waiting then.
  const absl::StatusOr<Rows> wait =
      (*other)->Run("SELECT wait_event_type, wait_event " + RowOf(backend));
  if (!wait.ok() || wait->size() == 0 || wait->Text(0, 0) == "Client") return false;
  return wait->Text(0, 1) != "SyncRep" || silence < kLongestStandbyWait;
}

void Database::NoteLost(Backend backend) {
  const std::lock_guard lock(mutex_);
  lost_.insert(std::move(backend));
  ++losses_;
}

absl::Status Database::EndLostSessions(Connection& connection) {
  std::unique_lock lock(mutex_);
  const std::set<Backend> lost = lost_;
  lock.unlock();
  for (const Backend& backend : lost) {
    // A session leaves this list only after its transaction has ended.
    const std::string end =
        "SELECT pg_stat_clear_snapshot(); SELECT pg_terminate_backend(pid) " + RowOf(backend);
    for (const Instant deadline = SteadyNow() + kSuspectSilence;;) {
      TIDINGS_ASSIGN_OR_RETURN(const Rows left, connection.Run(end));
      if (left.size() == 0) break;
      if (SteadyNow() > deadline) return Unavailable("a lost session has not ended yet");
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    lock.lock();
    lost_.erase(backend);
    lock.unlock();
  }
  return absl::OkStatus();
}

absl::Status Database::NoteFault(const absl::Status& cause) {
  constexpr std::size_t kMaxLoggedFaults = 8;
  const std::lock_guard lock(mutex_);
  is_faulty_ = true;
  if (!is_closing_ && logged_faults_.size() < kMaxLoggedFaults &&
      logged_faults_.emplace(MessageOf(cause)).second) {
    spdlog::error("Storage fault in {}: {}", url_.Describe(), MessageOf(cause));
  }
  return OutOfService();
}

void Database::NoteCommit() {
  if (!is_faulty_) return;
  const std::lock_guard lock(mutex_);
  if (is_faulty_.exchange(false)) spdlog::info("Storage has recovered");
  logged_faults_.clear();
}

absl::Status Database::health() const { return is_faulty_ ? OutOfService() : absl::OkStatus(); }

}  // namespace tidings::pgstore
