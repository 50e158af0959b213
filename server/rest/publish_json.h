#pragma once

#include <optional>
#include <string_view>

#include "core/bytes.h"

namespace tidings::rest {

// A shortcut for the usual body of a publish: messages with data, attributes and an ordering key.
// It gives the encoded PublishRequest many times sooner than Protobuf's JSON parser. For anything
// else, mistakes included, it gives nothing, and that parser has the last word.
std::optional<Bytes> DecodePlainPublish(std::string_view topic, std::string_view json);

}  // namespace tidings::rest
