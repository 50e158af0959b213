#pragma once

#include <string>

#include "core/status.h"

namespace tidings::pgstore {

// A URL as libpq takes it, which may also have the parameter `schema`.
struct DatabaseUrl {
  // An error quotes nothing of `url`.
  static absl::StatusOr<DatabaseUrl> Parse(const std::string& url);

  // Holds no secret.
  std::string Describe() const;

  std::string settings;  // For libpq.
  std::string schema = "tidings";
};

}  // namespace tidings::pgstore
