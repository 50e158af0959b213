// The tables that exports keep for themselves, beside the user's.
#pragma once

#include <string>
#include <string_view>

#include "net/postgres/connection.h"

namespace tidings {

inline constexpr std::string_view kOwnTablePrefix = "_tidings_";
inline constexpr std::string_view kProgressTable = "_tidings_progress";
inline constexpr std::string_view kChangesTable = "_tidings_changes";

// Creates them if they are missing, and checks that they can be used. Here and below, `schema` is
// SQL.
absl::Status PrepareOwnTables(postgres::Connection& connection, const std::string& schema);

// Erases some of what crashes and dropped tables have left in them.
absl::Status SweepOwnTables(postgres::Connection& connection, const std::string& schema);

// A statement that takes the lock of this name until its transaction ends.
std::string LockStatement(std::string_view name);

// Ends the session that holds that lock, if it is this role's and has been waiting for its client.
absl::Status EndSilentHolder(postgres::Connection& connection, std::string_view name);

// For an error from a statement that held no message, and so cannot be the fault of one.
absl::Status AsFaultOfDestination(const absl::Status& status);

}  // namespace tidings
