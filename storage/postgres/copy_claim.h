#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "net/postgres/connection.h"

namespace tidings {

// The right to copy from or into a PostgreSQL store, which one process has at a time. Calls block.
class CopyClaim {
 public:
  enum class Found : std::uint8_t { kNothing, kUnfinishedCopy, kStore };

  // Changes nothing. Fails while a broker holds a lease, or another process has the claim.
  static absl::StatusOr<CopyClaim> Take(const std::string& url);

  Found found() const { return found_; }

  // Between these two no broker can join, even after this process has died. The tables must exist.
  absl::Status MarkUnfinished();
  absl::Status MarkFinished();

 private:
  CopyClaim() = default;

  absl::Status Acquire(const std::string& schema);
  absl::Status CheckNoBroker();
  absl::StatusOr<postgres::Rows> Run(const std::string& statements);

  std::string place_;  // For messages.
  std::unique_ptr<postgres::Connection> connection_;
  Found found_ = Found::kNothing;
};

}  // namespace tidings
