#include "net/postgres/connection.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <libpq-fe.h>
#include <poll.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

#include "net/postgres/errors.h"

namespace tidings::postgres {
namespace {

// A server that is alive has cancelled the statement by then.
constexpr auto kSilenceTimeout = kStatementTimeout + std::chrono::seconds(5);

// The keepalives and the idle timeout free the locks of a client that has vanished.
std::string SessionSettings() {
  return fmt::format(
      R"(SET statement_timeout = '{}s'; SET lock_timeout = '{}s';
         SET idle_in_transaction_session_timeout = '60s';
         SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10;
         SET tcp_keepalives_count = 3;
         SET client_encoding = 'UTF8'; SET standard_conforming_strings = on;
         SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = 'postgres';
         SET bytea_output = 'hex'; SET extra_float_digits = 1; SET array_nulls = on;
         SET default_transaction_isolation = 'read committed';
         SET client_min_messages = 'error'; SET jit = off;
         SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')
           WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false))",
      kStatementTimeout.count(), kLockTimeout.count());
}

// libpq gives no code for a failure to connect.
absl::Status FailureToConnect(const PGconn* connection) {
  const std::string_view text = PQerrorMessage(connection);
  spdlog::warn("cannot connect to PostgreSQL: {}", Quoted(text));
  constexpr auto kRefusals = std::to_array<std::string_view>(
      {"authentication failed", "pg_hba.conf", "permission denied", "role \""});
  const auto is_said = [&](std::string_view words) { return text.find(words) != text.npos; };
  if (PQconnectionNeedsPassword(connection) != 0 || std::ranges::any_of(kRefusals, is_said)) {
    return absl::PermissionDeniedError("PostgreSQL refused the login; the broker's log says why");
  }
  return Unavailable("cannot connect to PostgreSQL; the broker's log says why");
}

std::string_view ErrorField(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text == nullptr ? "" : text;
}

// Such a context starts `COPY orders, line 7, column item: `. That of a trigger or a default has no
// column, and goes on with the row's data. A regtype puts a line of its own first.
bool IsContextOfCell(std::string_view context) {
  if (const std::size_t end = context.find("\"\nCOPY ");
      context.starts_with("invalid type name \"") && end != context.npos) {
    context.remove_prefix(end + 2);
  }
  constexpr std::string_view kLine = ", line ";
  const std::size_t line = context.find(kLine);
  if (!context.starts_with("COPY ") || line == context.npos) return false;
  const std::size_t rest = context.find_first_not_of("0123456789", line + kLine.size());
  return rest != context.npos && context.substr(rest).starts_with(", column ");
}

using Keywords = std::map<std::string, std::string>;

// `settings` replace the `defaults`, and are replaced by the `overrides`.
PGconn* Connect(Keywords defaults, const std::string& settings, const Keywords& overrides = {}) {
  defaults["fallback_application_name"] = "tidings";
  std::vector<const char*> keys;
  std::vector<const char*> values;
  const Keywords given{{"dbname", settings}};
  for (const Keywords* keywords : {&std::as_const(defaults), &given, &overrides}) {
    for (const auto& [key, value] : *keywords) {
      keys.push_back(key.c_str());
      values.push_back(value.c_str());
    }
  }
  keys.push_back(nullptr);
  values.push_back(nullptr);
  return PQconnectdbParams(keys.data(), values.data(), 1);
}

// libpq tries hosts in order, so a dead one at the front would delay every connection.
Keywords HostsStartingAt(const std::string& address, const std::string& settings) {
  Keywords given = PublicSettingsOf(settings);
  std::vector<std::string> hosts = absl::StrSplit(given["host"], ',');
  std::vector<std::string> ports = absl::StrSplit(given["port"], ',');
  if (ports.size() == 1) ports.resize(hosts.size(), std::string(ports[0]));
  if (ports.size() != hosts.size() || !given["hostaddr"].empty()) return {};
  for (std::ptrdiff_t i = 1; i < std::ssize(hosts); ++i) {
    if (address != hosts[i] + ':' + (ports[i].empty() ? "5432" : ports[i])) continue;
    std::ranges::rotate(hosts, hosts.begin() + i);
    std::ranges::rotate(ports, ports.begin() + i);
    return {{"host", absl::StrJoin(hosts, ",")}, {"port", absl::StrJoin(ports, ",")}};
  }
  return {};
}

// If its wait for a synchronous standby is cancelled, a commit succeeds with only a warning. Other
// notices are dropped: they may quote data, and would go to stderr.
void NoteDoubtfulCommit(void* is_in_doubt, const PGresult* notice) {
  if (ErrorField(notice, PG_DIAG_SOURCE_FUNCTION) == "SyncRepWaitForLSN")
    *static_cast<bool*>(is_in_doubt) = true;
}

}  // namespace

std::string QuotedName(std::string_view name) {
  return '"' + absl::StrReplaceAll(ToAbsl(name), {{"\"", "\"\""}}) + '"';
}

std::string QuotedText(std::string_view text) {
  return '\'' + absl::StrReplaceAll(ToAbsl(text), {{"'", "''"}}) + '\'';
}

bool IsConnectionString(const std::string& settings) {
  PQconninfoOption* options = PQconninfoParse(settings.c_str(), nullptr);
  bool is_valid = options != nullptr;
  const bool is_url = settings.starts_with("postgresql://") || settings.starts_with("postgres://");
  for (const PQconninfoOption* option = options; is_url && is_valid && option->keyword != nullptr;
       ++option) {
    const std::string_view key = option->keyword;
    if (option->val != nullptr && (key == "host" || key == "port" || key == "dbname"))
      is_valid = std::string_view(option->val).find('@') == std::string_view::npos;
  }
  PQconninfoFree(options);
  return is_valid;
}

std::map<std::string, std::string> PublicSettingsOf(const std::string& settings) {
  std::map<std::string, std::string> found;
  for (PQconninfoOption* options : {PQconndefaults(), PQconninfoParse(settings.c_str(), nullptr)}) {
    for (const auto* option = options; option != nullptr && option->keyword != nullptr; ++option) {
      if (option->val != nullptr && *option->dispchar != '*') found[option->keyword] = option->val;
    }
    PQconninfoFree(options);
  }
  return found;
}

Rows::Rows(pg_result* result) : result_(result, PQclear) {}

int Rows::size() const { return PQntuples(result_.get()); }

std::string_view Rows::Text(int row, int column) const {
  return {PQgetvalue(result_.get(), row, column),
          static_cast<std::size_t>(PQgetlength(result_.get(), row, column))};
}

std::int64_t Rows::Integer(int row, int column) const {
  if (PQfformat(result_.get(), column) == 0)
    return std::strtoll(PQgetvalue(result_.get(), row, column), nullptr, 10);
  const std::string_view bytes = Text(row, column);
  std::uint64_t value = !bytes.empty() && static_cast<signed char>(bytes[0]) < 0 ? ~0ULL : 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(value);
}

bool Rows::IsTrue(int row, int column) const {
  return Text(row, column) == (PQfformat(result_.get(), column) == 0 ? "t" : "\1");
}

bool Rows::IsNull(int row, int column) const {
  return PQgetisnull(result_.get(), row, column) == 1;
}

Connection::Connection(pg_conn* connection, Patience patience)
    : connection_(connection, PQfinish), patience_(std::move(patience)) {
  PQsetNoticeReceiver(connection, NoteDoubtfulCommit, &is_commit_in_doubt_);
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const std::string& settings) {
  PGconn* raw = Connect({{"connect_timeout", "5"}}, settings);
  std::unique_ptr<Connection> connection(
      new Connection(raw, [](Duration silence) { return silence < kSilenceTimeout; }));
  if (!connection->IsReady()) return FailureToConnect(raw);
  TIDINGS_RETURN_IF_ERROR(connection->Run(SessionSettings()).status());
  return connection;
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::OpenPrimary(
    const std::string& settings, Patience patience, const std::string& likely_address) {
  PGconn* raw = Connect({{"connect_timeout", "3"}, {"target_session_attrs", "read-write"}},
                        settings, HostsStartingAt(likely_address, settings));
  std::unique_ptr<Connection> connection(new Connection(raw, std::move(patience)));
  if (connection->IsReady()) return connection;
  std::string words = absl::StrReplaceAll(PQerrorMessage(raw), {{"\n\t", ". "}, {"\n", "; "}});
  std::erase_if(words, absl::ascii_iscntrl);
  return Unavailable("{}", words.substr(0, words.find_last_not_of("; ") + 1));
}

std::string Connection::address() const {
  const std::string_view port = PQport(connection_.get());
  return fmt::format("{}:{}", PQhost(connection_.get()), port.empty() ? "5432" : port);
}

bool Connection::IsReady() const {
  return PQstatus(connection_.get()) == CONNECTION_OK &&
         PQsetnonblocking(connection_.get(), 1) == 0;
}

absl::StatusOr<Rows> Connection::Run(const std::string& statements) {
  return Receive(PQsendQuery(connection_.get(), statements.c_str()) == 1);
}

absl::StatusOr<Rows> Connection::Run(const std::string& statement,
                                     std::initializer_list<std::string> parameters) {
  std::vector<const char*> values;
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  return Receive(PQsendQueryParams(connection_.get(), statement.c_str(),
                                   static_cast<int>(values.size()), nullptr, values.data(), nullptr,
                                   nullptr, 0) == 1);
}

absl::StatusOr<Rows> Connection::CallAndCommit(const char* statement,
                                               const Parameters& parameters) {
  TIDINGS_ASSIGN_OR_RETURN(const std::string name, Prepare(statement));
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const Parameter& parameter : parameters) {
    values.push_back(parameter.bytes().data());
    sizes.push_back(static_cast<int>(parameter.bytes().size()));
  }
  const std::vector<int> formats(values.size(), 1);
  PGconn* raw = connection_.get();
  const auto send = [&] {
    return PQsendQueryPrepared(raw, name.c_str(), static_cast<int>(values.size()), values.data(),
                               sizes.data(), formats.data(), 1) == 1;
  };
  if (PQtransactionStatus(raw) == PQTRANS_IDLE) return Receive(send());

  absl::StatusOr<Rows> rows =
      Receive(PQenterPipelineMode(raw) == 1 && send() &&
              PQsendQueryParams(raw, "COMMIT", 0, nullptr, nullptr, nullptr, nullptr, 0) == 1 &&
              PQpipelineSync(raw) == 1);
  const absl::Status committed = Receive(true).status();
  TIDINGS_RETURN_IF_ERROR(Receive(true).status());  // The end of the pipeline.
  if (PQexitPipelineMode(raw) != 1) return Lose("was lost");
  TIDINGS_RETURN_IF_ERROR(committed);
  return rows;
}

absl::StatusOr<std::string> Connection::Prepare(const char* statement) {
  if (const auto found = prepared_names_.find(statement); found != prepared_names_.end())
    return found->second;
  const std::string name = fmt::format("s{}", prepared_names_.size());
  TIDINGS_RETURN_IF_ERROR(
      Receive(PQsendPrepare(connection_.get(), name.c_str(), statement, 0, nullptr) == 1).status());
  return prepared_names_[statement] = name;
}

absl::Status Connection::BeginCopy(const std::string& statement) { return Run(statement).status(); }

absl::Status Connection::Copy(std::string_view data) {
  // libpq moves all that is unsent after each partial send.
  constexpr std::size_t kPieceBytes = 256 << 10;
  for (std::size_t sent = 0; sent < data.size(); sent += kPieceBytes) {
    const std::string_view piece = data.substr(sent, kPieceBytes);
    TIDINGS_RETURN_IF_ERROR(
        Flush(PQputCopyData(connection_.get(), piece.data(), static_cast<int>(piece.size())) == 1));
  }
  return absl::OkStatus();
}

absl::Status Connection::EndCopy() {
  return Receive(PQputCopyEnd(connection_.get(), nullptr) == 1).status();
}

bool Connection::IsReusable() const {
  if (is_lost_ || PQtransactionStatus(connection_.get()) != PQTRANS_IDLE) return false;
  pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
  return poll(&socket, 1, 0) == 0;  // All that an idle session is told is that it has ended.
}

absl::Status Connection::Await(short events) {
  constexpr int kGlanceMilliseconds = 250;
  pollfd socket{.fd = PQsocket(connection_.get()), .events = events};
  const auto start = std::chrono::steady_clock::now();
  while (poll(&socket, 1, kGlanceMilliseconds) <= 0) {
    const auto silence = std::chrono::steady_clock::now() - start;
    // Asking may take long enough for the answer to come.
    if (!patience_(std::chrono::duration_cast<Duration>(silence)) && poll(&socket, 1, 0) <= 0)
      return Lose("fell silent");
  }
  return PQconsumeInput(connection_.get()) == 1 ? absl::OkStatus() : Lose("was lost");
}

absl::Status Connection::Flush(bool was_queued) {
  if (is_lost_ || !was_queued) return Lose("was lost");
  for (int unsent = 0; (unsent = PQflush(connection_.get())) != 0;) {
    if (unsent < 0) return Lose("was lost");
    TIDINGS_RETURN_IF_ERROR(Await(POLLIN | POLLOUT));
  }
  return absl::OkStatus();
}

absl::StatusOr<Rows> Connection::Receive(bool was_queued) {
  TIDINGS_RETURN_IF_ERROR(Flush(was_queued));
  absl::Status status;
  Rows last;
  while (true) {
    while (PQisBusy(connection_.get()) == 1) TIDINGS_RETURN_IF_ERROR(Await(POLLIN));
    PGresult* result = PQgetResult(connection_.get());
    if (result == nullptr) break;
    last = Rows(result);
    if (PQresultStatus(result) == PGRES_COPY_IN || PQresultStatus(result) == PGRES_PIPELINE_SYNC)
      break;
    if (PQresultStatus(result) != PGRES_FATAL_ERROR || !status.ok()) continue;
    error_context_ = ErrorField(result, PG_DIAG_CONTEXT);
    status = ToStatus({.sqlstate = ErrorField(result, PG_DIAG_SQLSTATE),
                       .column = ErrorField(result, PG_DIAG_COLUMN_NAME),
                       .constraint = ErrorField(result, PG_DIAG_CONSTRAINT_NAME),
                       .source_file = ErrorField(result, PG_DIAG_SOURCE_FILE),
                       .is_in_cell = IsContextOfCell(error_context_)});
  }
  if (PQstatus(connection_.get()) != CONNECTION_OK) return Lose("was lost");
  if (is_commit_in_doubt_) return Lose("stopped waiting for a synchronous standby");
  TIDINGS_RETURN_IF_ERROR(status);
  return last;
}

absl::Status Connection::Lose(std::string_view how) {
  is_lost_ = true;
  return Unavailable("the connection to PostgreSQL {}", how);
}

}  // namespace tidings::postgres
