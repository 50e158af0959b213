#pragma once

#include <optional>
#include <string>

#include "server/rest/http.h"

namespace tidings::rest {

// Keeps web pages from reaching the broker through their user's browser. It refuses a request that
// another origin has made. With `own_host`, as on loopback, it also refuses any `Host` but that or
// a loopback one, which is how a page on a rebound DNS name would arrive.
absl::Status CheckNotFromWebPage(const HttpHead& head, const std::optional<std::string>& own_host);

}  // namespace tidings::rest
