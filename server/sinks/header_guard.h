// Which of a publisher's attributes may become HTTP headers.
#pragma once

#include <string_view>

namespace tidings {

// Whether `name` is an HTTP token, and not a header that frames or routes the request or that the
// broker vouches for.
bool IsAllowedHeaderName(std::string_view name, bool request_has_token);

// Whether `value` is free of control characters.
bool IsAllowedHeaderValue(std::string_view value);

}  // namespace tidings
