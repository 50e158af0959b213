#pragma once

#include <atomic>
#include <cstdint>

#include "storage/postgres/link.h"
#include "storage/postgres/loop.h"

namespace tidings::pgstore {

// Reclaims rows, and measures what is stored. Every store runs one, and any can finish what another
// has left. Thread-safe.
class Janitor {
 public:
  // `grace` is how long an object stays once it is unused. With `is_capped`, it measures often.
  Janitor(Database& database, Duration grace, bool is_capped);

  // Measures and chooses a shelf, and blocks for that.
  absl::Status Start();

  void NoteWrite(std::int64_t growth, bool needs_tidying);

  // The bytes of all log records. What other brokers write shows a little late.
  std::uint64_t stored_bytes() const;

 private:
  Instant Step();
  absl::Status Measure();
  absl::StatusOr<bool> Tidy();
  absl::Status TidyShelves();

  Database& database_;
  const Duration grace_;
  const Duration interval_;
  Link link_;
  Instant next_round_;
  Instant next_thorough_tidying_;
  std::atomic<std::int64_t> stored_bytes_ = 0;
  Loop loop_{"store-janitor", [this] { return Step(); }};
};

}  // namespace tidings::pgstore
