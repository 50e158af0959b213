#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "storage/store.h"

namespace tidings {

struct PostgresStoreOptions {
  std::string url;       // See database_url.h. It may hold a password, so no error or log shows it.
  std::string blob_url;  // See blob_url.h. Empty for none.
  std::uint64_t memory_bytes = std::uint64_t{128} << 20;
  std::uint64_t max_stored_bytes = 0;  // Of the whole cluster. Zero for no cap.
};

// A store that several brokers share: see storage/roster.h. It makes or migrates its tables, and
// refuses newer ones, and a server that does not sync commits.
//
// Once it has joined, it calls both followers at any time, until it is destroyed or has answered a
// Remove() of itself.
//
// Until it joins, as for a copy or a test, it can open any partition whose owner has no lease. What
// it writes then belongs to no member.
absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const PostgresStoreOptions& options);

// The server, database and schema, for messages.
std::string DescribePostgresUrl(const std::string& url);

}  // namespace tidings
