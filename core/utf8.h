#pragma once

#include <string_view>

namespace tidings {

bool IsUtf8(std::string_view text);

}  // namespace tidings
