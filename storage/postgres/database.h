#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "net/postgres/connection.h"
#include "storage/postgres/database_url.h"
#include "storage/roster.h"

namespace tidings::pgstore {

inline absl::Status OutOfService() {
  return Unavailable("the database is out of service, and the broker's log says why; retry");
}

// What the connections of one store share. Thread-safe once started.
class Database {
 public:
  // A process of the server. Its id alone may be given to another.
  struct Backend {
    std::int64_t pid = 0;
    std::string start;

    auto operator<=>(const Backend&) const = default;
  };

  struct Session {
    std::unique_ptr<postgres::Connection> connection;
    Backend backend;
  };

  explicit Database(DatabaseUrl url);

  // Checks the server, migrates the tables, and takes an id for this broker.
  absl::Status Start();

  // Checks the server and the tables again. An error may name hosts.
  absl::StatusOr<Session> Connect();

  // A session that was lost may yet commit, and may hold locks.
  void NoteLost(Backend backend);

  // Once this succeeds, no session that was noted as lost can do anything more.
  absl::Status EndLostSessions(postgres::Connection& connection);

  // Rises with each loss, after which the other connections are not to be trusted either.
  std::uint64_t losses() const { return losses_; }

  // Logs `cause`, unless it is old news, and returns an error that is fit for clients.
  absl::Status NoteFault(const absl::Status& cause);
  void NoteCommit();
  absl::Status health() const;

  // From now on, nothing waits for a server that is at fault.
  void BeginClosing() { is_closing_ = true; }

  const std::string& id() const { return id_; }
  BrokerId broker() const { return broker_; }

  // Who owns what this store writes.
  BrokerId owner() const { return has_joined_ ? broker_ : BrokerId{1}; }
  void NoteJoined() { has_joined_ = true; }

  // Pieces and objects are named by a random number for this run, and a count. So no name comes
  // twice, even if the database is restored to an earlier time.
  std::int64_t writer() const { return writer_; }
  std::int64_t TakeNumbers(std::int64_t count) { return next_number_.fetch_add(count); }

  // Where new pieces had best go, or 0 for the table `pieces` itself. Any choice is safe.
  std::int64_t shelf() const { return shelf_; }
  void set_shelf(std::int64_t shelf) { shelf_ = shelf; }

 private:
  absl::StatusOr<Session> OpenSession();
  bool IsWorking(const Backend& backend, Duration silence);
  absl::StatusOr<std::unique_ptr<postgres::Connection>> OpenPrimary(
      postgres::Connection::Patience patience);
  bool is_giving_up() const { return is_closing_ && is_faulty_; }

  const DatabaseUrl url_;
  const std::int64_t writer_;
  std::string id_;
  BrokerId broker_ = BrokerId::kNone;
  std::atomic<std::int64_t> next_number_ = 1;
  std::atomic<std::int64_t> shelf_ = 0;
  std::atomic<std::uint64_t> losses_ = 0;
  std::atomic<bool> has_joined_ = false;
  std::atomic<bool> is_closing_ = false;
  std::atomic<bool> is_faulty_ = false;

  std::mutex mutex_;
  std::string primary_address_;
  std::set<Backend> lost_;
  std::set<std::string> logged_faults_;
};

}  // namespace tidings::pgstore
