#pragma once

#include <google/protobuf/message.h>

#include <initializer_list>

namespace tidings {

// Unsets those of the numbered message fields that are present but hold nothing. Some clients say
// "none" that way.
void ClearEmptyFields(google::protobuf::Message& config, std::initializer_list<int> numbers);

}  // namespace tidings
