// `tidingsd migrate`: all data from one store into another.
#pragma once

#include <string>

#include "server/maintenance/store_copy.h"

namespace tidings {

struct StorePlace {
  bool is_directory() const { return url.empty(); }

  // For messages. It holds no password.
  std::string Describe() const;

  std::string directory;
  std::string url;  // Of PostgreSQL, in place of a directory.
  std::string blob_url;
};

// No broker may be using either. `target` must be empty, or hold what an interrupted call has left,
// which no broker serves. The data of `source` stays as it is. It blocks.
absl::StatusOr<CopySummary> Migrate(const StorePlace& source, const StorePlace& target);

}  // namespace tidings
