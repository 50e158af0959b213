#pragma once

#include <boost/json/serialize.hpp>
#include <string>
#include <string_view>

namespace tidings {

// In quotes, and escaped. Bytes past ASCII pass as they are. The caller links Boost::json.
inline std::string JsonString(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

}  // namespace tidings
