#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tidings::rest {

// The number of bytes that AppendBase64Decoded() adds.
std::size_t Base64DecodedSize(std::string_view text);

// Takes what an encoder writes: the standard or the URL-safe alphabet, padded or not. For anything
// else it returns false, and leaves garbage in `out`. Abseil's decoder is both slower and laxer
// than this one, and takes text that Protobuf's JSON parser refuses.
bool AppendBase64Decoded(std::string_view text, std::string& out);

}  // namespace tidings::rest
