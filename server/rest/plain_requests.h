#pragma once

#include <google/protobuf/descriptor.h>

#include <optional>
#include <string_view>

#include "core/bytes.h"

namespace tidings::rest {

// A shortcut for the usual bodies of a publish and an ack, to the resource called `name`. It gives
// the encoded request many times sooner than Protobuf's JSON parser. For anything else, mistakes
// included, it gives nothing, and that parser has the last word.
std::optional<Bytes> DecodePlainRequest(const google::protobuf::Descriptor& type,
                                        std::string_view name, std::string_view json);

}  // namespace tidings::rest
