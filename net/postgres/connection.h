// A blocking connection to PostgreSQL on which no call waits for ever.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/status.h"
#include "core/time.h"
#include "net/postgres/parameters.h"

struct pg_conn;
struct pg_result;

namespace tidings::postgres {

inline constexpr std::chrono::seconds kLockTimeout{10};
inline constexpr std::chrono::seconds kStatementTimeout{30};

// These make any text without a NUL safe in a statement.
std::string QuotedName(std::string_view name);
std::string QuotedText(std::string_view text);

// Whether libpq can read `settings`, a connection string or URL. A URL fails if a bare @ or / has
// put part of its password into a name, which errors would quote.
bool IsConnectionString(const std::string& settings);

// What `settings`, or else the environment, gives for each of libpq's keywords but the secret ones.
std::map<std::string, std::string> PublicSettingsOf(const std::string& settings);

// A statement's answer, as text or, from CallAndCommit(), in binary. NULL reads as empty, or as
// zero.
class Rows {
 public:
  explicit Rows(pg_result* result = nullptr);

  int size() const;
  std::string_view Text(int row, int column) const;
  std::int64_t Integer(int row, int column) const;
  bool IsTrue(int row, int column) const;
  bool IsNull(int row, int column) const;

 private:
  std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
};

// Errors are those of errors.h. Not thread-safe.
class Connection {
 public:
  // Is asked a few times a second while the server is silent. False loses the connection.
  using Patience = std::function<bool(Duration silence)>;

  // Its session speaks UTF-8, is in UTC, and commits synchronously whatever the server's default.
  // What libpq says of a failure may name hosts, and so goes only to the log.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const std::string& settings);

  // Leaves the session as the server made it. Of several hosts, it takes one that can write, and
  // starts with the one whose address() was `likely_address`. An error has libpq's words.
  static absl::StatusOr<std::unique_ptr<Connection>> OpenPrimary(
      const std::string& settings, Patience patience, const std::string& likely_address = "");

  // Runs statements in one round trip, and returns the answer to the last.
  absl::StatusOr<Rows> Run(const std::string& statements);

  // Runs one statement, with values for $1, $2 and so on.
  absl::StatusOr<Rows> Run(const std::string& statement,
                           std::initializer_list<std::string> parameters);

  // Runs a statement that is prepared on its first use. `statement` must be a constant. If a
  // transaction is open, a COMMIT goes with it, in the same round trip.
  absl::StatusOr<Rows> CallAndCommit(const char* statement, const Parameters& parameters);

  // For COPY FROM STDIN. The server reads while the caller goes on; a bad row shows at the end.
  absl::Status BeginCopy(const std::string& statement);
  absl::Status Copy(std::string_view data);
  absl::Status EndCopy();

  // Whether it is outside a transaction, and the server is not known to have hung up.
  bool IsReusable() const;

  std::string address() const;

  // Whether the session may still be at work on something whose outcome will never be heard.
  bool is_lost() const { return is_lost_; }

  // Where the server says that the last error arose. It may quote data.
  const std::string& error_context() const { return error_context_; }

 private:
  Connection(pg_conn* connection, Patience patience);

  bool IsReady() const;
  absl::StatusOr<std::string> Prepare(const char* statement);
  absl::Status Await(short events);
  absl::Status Flush(bool was_queued);
  absl::StatusOr<Rows> Receive(bool was_queued);
  absl::Status Lose(std::string_view how);

  const std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  const Patience patience_;
  std::map<const char*, std::string> prepared_names_;
  bool is_lost_ = false;
  bool is_commit_in_doubt_ = false;
  std::string error_context_;
};

}  // namespace tidings::postgres
