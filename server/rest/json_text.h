#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

namespace tidings::rest {

// Requires that the message has a JSON form.
std::string JsonOf(const google::protobuf::Message& message);

// In quotes, and escaped as Protobuf does it: with "<" and ">" too.
std::string JsonString(std::string_view text);

}  // namespace tidings::rest
