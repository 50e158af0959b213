#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "storage/postgres/database.h"

namespace tidings::pgstore {

// A connection that is made when it is needed, and made again after a fault. No statement is ever
// sent twice, and none is sent while a lost session of this store could still commit.
//
// Errors are UNAVAILABLE and fit for clients. Not thread-safe.
class Link {
 public:
  // `setup` is run on each new connection.
  explicit Link(Database& database, std::string setup = "")
      : database_(database), setup_(std::move(setup)) {}

  // Runs a constant statement as one transaction, or as the end of the one that Begin() began.
  absl::StatusOr<postgres::Rows> Call(const char* statement,
                                      const postgres::Parameters& parameters = {});

  // `work` begins a transaction. Follow a success with Call().
  absl::Status Begin(const std::function<absl::Status(postgres::Connection&)>& work);

  // Rises with each new connection.
  std::uint64_t connections() const { return connections_; }

  // Connects now, if Call() would.
  absl::Status Prepare();

 private:
  absl::Status Connect();
  absl::Status Fail(const absl::Status& cause);

  Database& database_;
  const std::string setup_;
  Database::Session session_;
  std::uint64_t connections_ = 0;
  std::uint64_t losses_when_connected_ = 0;
  bool has_begun_ = false;
  Instant resting_until_;
};

}  // namespace tidings::pgstore
