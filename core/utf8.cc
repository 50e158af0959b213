#include "core/utf8.h"

#include <simdjson.h>

namespace tidings {

bool IsUtf8BySimd(std::string_view text) { return simdjson::validate_utf8(text); }

}  // namespace tidings
