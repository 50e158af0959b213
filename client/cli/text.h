// Text as people read it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace tidings::cli {

// Labels or attributes.
using StringMap = std::map<std::string, std::string, std::less<>>;

bool IsUtf8(std::string_view text);

// `text` on one line, with an escape such as \n or \x1b for whatever could steer a terminal.
std::string Printable(std::string_view text);

// The columns that printable text takes on a terminal.
std::size_t DisplayWidth(std::string_view text);

// Cuts printable text to `width` columns, and marks the cut.
std::string Shortened(std::string text, std::size_t width);

// "1,234,567".
std::string FormatCount(std::int64_t count);

// "1 message" or "2,000 messages".
std::string Counted(std::int64_t count, std::string_view noun);

// "512 B" or "1.5 MiB".
std::string FormatBytes(std::int64_t bytes);

// "a=1, b=2".
std::string FormatPairs(const StringMap& pairs);

}  // namespace tidings::cli
