// Update masks, for any kind of resource.
#pragma once

#include <absl/status/status.h>
#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/message.h>

#include <span>
#include <string_view>

namespace tidings {

// Checks that `mask` has paths, and that each names one of the `updatable` fields of `resource` or
// a setting directly inside one.
absl::Status CheckMask(const google::protobuf::FieldMask& mask,
                       const google::protobuf::Descriptor& resource,
                       std::span<const std::string_view> updatable);

// Replaces each field that a checked `mask` names with that of `patch`, set or not. Nothing merges.
void ApplyMask(const google::protobuf::FieldMask& mask, const google::protobuf::Message& patch,
               google::protobuf::Message& resource);

}  // namespace tidings
