#pragma once

#include <absl/status/statusor.h>
#include <google/protobuf/descriptor.h>

#include <string_view>

namespace tidings {

// Reads a proto2 or proto3 file into `pool`, which must be empty, and returns its one top-level
// message. The file may import nothing. An error is INVALID_ARGUMENT.
absl::StatusOr<const google::protobuf::Descriptor*> ParseProtoDefinition(
    std::string_view definition, google::protobuf::DescriptorPool& pool);

}  // namespace tidings
