#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "net/postgres/connection.h"

namespace tidings::pgstore {

// Each takes the tables from one format to the next; the first makes them. Once released, a
// migration never changes.
std::span<const std::string> Migrations();

// Runs those of `migrations` that the schema lacks, each in one transaction. Any number of brokers
// may do so at once. The connection's search path must be `schema`.
absl::Status Migrate(postgres::Connection& connection, const std::string& schema,
                     std::span<const std::string> migrations = Migrations());

// An error if `format` is past the last that this program knows.
absl::Status CheckFormat(std::int64_t format);

}  // namespace tidings::pgstore
