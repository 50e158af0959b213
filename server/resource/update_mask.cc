#include "server/resource/update_mask.h"

#include <fmt/format.h>
#include <google/protobuf/util/field_mask_util.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/status.h"

namespace tidings {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::FieldMask;
using google::protobuf::Message;
using google::protobuf::util::FieldMaskUtil;

// The fields along `path`, outermost first; none unless the path is spelled exactly.
std::vector<const FieldDescriptor*> FieldsAlong(const Descriptor& resource,
                                                const std::string& path) {
  std::vector<const FieldDescriptor*> fields;
  // Protobuf passes over empty segments.
  const bool exact = FieldMaskUtil::GetFieldDescriptors(&resource, path, &fields) &&
                     std::ranges::count(path, '.') + 1 == std::ssize(fields);
  if (!exact) fields.clear();
  return fields;
}

// A Duration's parts are not settings, and the `state` of an export is output.
bool IsSetting(const FieldDescriptor& subfield) {
  return subfield.containing_type()->well_known_type() == Descriptor::WELLKNOWNTYPE_UNSPECIFIED &&
         subfield.name() != "state";
}

}  // namespace

absl::Status CheckMask(const FieldMask& mask, const Descriptor& resource,
                       std::span<const std::string_view> updatable) {
  const auto refuse = [&](std::string_view problem) {
    return InvalidArgument("update_mask {}; name one or more of {}", problem,
                           fmt::join(updatable, ", "));
  };
  if (mask.paths().empty()) return refuse("is empty");
  for (const std::string& path : mask.paths()) {
    const std::vector<const FieldDescriptor*> fields = FieldsAlong(resource, path);
    if (fields.empty()) {
      return refuse(fmt::format("has {}, which is no field of {}", Quoted(path), resource.name()));
    }
    if (std::ranges::find(updatable, fields[0]->name()) == updatable.end()) {
      return refuse(fmt::format("has {}, which is not mutable", Quoted(path)));
    }
    if (fields.size() > 2 || (fields.size() == 2 && !IsSetting(*fields[1]))) {
      return refuse(fmt::format("has {}, which cannot be updated by itself", Quoted(path)));
    }
  }
  return absl::OkStatus();
}

void ApplyMask(const FieldMask& mask, const Message& patch, Message& resource) {
  // Protobuf creates the parent of each sub-path. Resetting one backoff of a retry policy that does
  // not exist would so turn retries on.
  const auto* reflection = resource.GetReflection();
  FieldMask effective;
  for (const std::string& path : mask.paths()) {
    const std::vector<const FieldDescriptor*> fields = FieldsAlong(*resource.GetDescriptor(), path);
    if (fields.size() == 1 || reflection->HasField(patch, fields[0]) ||
        reflection->HasField(resource, fields[0])) {
      effective.add_paths(path);
    }
  }

  FieldMaskUtil::MergeOptions options;
  options.set_replace_message_fields(true);
  options.set_replace_repeated_fields(true);
  FieldMaskUtil::MergeMessageTo(patch, effective, options, &resource);
}

}  // namespace tidings
