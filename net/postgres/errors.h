#pragma once

#include <absl/status/status.h>

#include <string_view>

namespace tidings::postgres {

// The parts of a server's error that hold no data.
struct ServerError {
  std::string_view sqlstate;
  std::string_view column;
  std::string_view constraint;
  std::string_view source_file;  // Of the server, in which it was raised.
  bool is_in_cell = false;       // It arose as a column's type read its text from a COPY.
};

// The server's own words often quote data, so the text is made from the code.
//
//   INVALID_ARGUMENT     The data is at fault: a type, a constraint or a trigger refused it.
//   PERMISSION_DENIED    A privilege is missing.
//   NOT_FOUND            A table or a schema is.
//   FAILED_PRECONDITION  The statement does not suit the database's definitions.
//   DEADLINE_EXCEEDED    The statement was cancelled.
//   UNAVAILABLE          Anything else. After a COMMIT, the outcome is unknown.
absl::Status ToStatus(const ServerError& error);

}  // namespace tidings::postgres
