#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "storage/store.h"

namespace tidings {

struct PostgresStoreOptions {
  std::string url;       // As libpq takes it. It may hold a password, so no error or log shows it.
  std::string blob_url;  // s3://BUCKET/PREFIX?endpoint=URL&region=NAME, or empty for none.
  std::uint64_t memory_bytes = std::uint64_t{128} << 20;
  std::uint64_t max_stored_bytes = 0;  // Of the whole cluster. Zero for no cap.
};

// A store that several brokers share: see storage/roster.h. It makes or migrates its tables, and
// refuses newer ones, and a server that does not sync commits.
//
// Until it joins, as for a copy or a test, it can open any partition whose owner is no member. What
// it writes then belongs to no member.
absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const PostgresStoreOptions& options);

// The server, database and schema, for messages.
std::string DescribePostgresUrl(const std::string& url);

}  // namespace tidings
