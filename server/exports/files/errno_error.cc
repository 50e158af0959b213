#include "server/exports/files/errno_error.h"

#include <cerrno>
#include <system_error>

namespace tidings {

absl::Status ErrnoError(std::string_view action) {
  const int error = errno;
  const bool is_denied = error == EACCES || error == EPERM || error == EROFS;
  return {is_denied ? absl::StatusCode::kPermissionDenied : absl::StatusCode::kUnavailable,
          fmt::format("cannot {}: {}", action, std::generic_category().message(error))};
}

}  // namespace tidings
