#include "server/schema/proto_compatibility.h"

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/descriptor.pb.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "server/schema/proto_tables.h"

namespace tidings {
namespace {

namespace pb = google::protobuf;

// A type's name without the package and the top-level message, since both may be renamed.
template <typename TypeDescriptor>
std::string NameWithinSchema(const TypeDescriptor& type) {
  const std::string& top = type.file()->message_type(0)->full_name();
  if (type.full_name() == top) return "(top-level)";
  return type.containing_type() == nullptr ? type.name() : type.full_name().substr(top.size() + 1);
}

std::string TypeTextOf(const pb::FieldDescriptor& field) {
  if (field.is_map()) {
    return fmt::format("map<{}, {}>", TypeTextOf(*field.message_type()->map_key()),
                       TypeTextOf(*field.message_type()->map_value()));
  }
  std::string text = field.type_name();
  if (field.message_type() != nullptr) text += " " + NameWithinSchema(*field.message_type());
  if (field.enum_type() != nullptr) text += " " + NameWithinSchema(*field.enum_type());
  return text;
}

std::string LabelTextOf(const pb::FieldDescriptor& field) {
  if (field.is_repeated()) return "repeated";
  if (field.is_required()) return "required";
  if (const auto* oneof = field.real_containing_oneof()) return "oneof " + oneof->name();
  return field.has_optional_keyword() ? "optional" : "none";
}

std::string DefaultTextOf(const pb::FieldDescriptor& field) {
  pb::FieldDescriptorProto declaration;
  field.CopyTo(&declaration);
  return declaration.has_default_value() ? Quoted(declaration.default_value()) : "none";
}

// All that may not change about a field, as pairs of what it is called and its value.
std::array<std::pair<std::string_view, std::string>, 6> TraitsOf(const pb::FieldDescriptor& field) {
  return {{{"name", field.name()},
           {"number", std::to_string(field.number())},
           {"type", TypeTextOf(field)},
           {"label", LabelTextOf(field)},
           {"JSON name", Quoted(field.json_name())},
           {"default", DefaultTextOf(field)}}};
}

absl::Status CheckUnedited(const pb::FieldDescriptor& earlier, const pb::FieldDescriptor& later) {
  const auto before = TraitsOf(earlier);
  const auto after = TraitsOf(later);
  const auto [was, is] = std::ranges::mismatch(before, after);
  if (was == before.end()) return absl::OkStatus();
  return FailedPrecondition("{}: the {} changed from {} to {}; add a new field instead",
                            earlier.full_name(), was->first, was->second, is->second);
}

// The field of `message` that shares a number, or else a name, with `field`.
const pb::FieldDescriptor* CounterpartOf(const pb::FieldDescriptor& field,
                                         const pb::Descriptor& message) {
  if (const auto* found = message.FindFieldByNumber(field.number())) return found;
  if (const auto* found = message.file()->pool()->FindExtensionByNumber(&message, field.number())) {
    return found;
  }
  return field.is_extension() ? nullptr : message.FindFieldByName(field.name());
}

absl::Status CheckRequiredKept(const pb::Descriptor& message, const pb::Descriptor& other,
                               std::string_view change) {
  for (const pb::FieldDescriptor* field : AllFieldsOf(message)) {
    if (field->is_required() && CounterpartOf(*field, other) == nullptr) {
      return FailedPrecondition("{}: a required field cannot be {}", field->full_name(), change);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckProtoCompatibility(const pb::Descriptor& earlier, const pb::Descriptor& later) {
  // An unedited field keeps its type's name, so a message has one counterpart and needs one visit.
  std::vector<std::pair<const pb::Descriptor*, const pb::Descriptor*>> pending{{&earlier, &later}};
  absl::flat_hash_set<const pb::Descriptor*> reached{&earlier};
  while (!pending.empty()) {
    const auto [before, after] = pending.back();
    pending.pop_back();
    for (const pb::FieldDescriptor* field : AllFieldsOf(*before)) {
      const pb::FieldDescriptor* counterpart = CounterpartOf(*field, *after);
      if (counterpart == nullptr) continue;
      TIDINGS_RETURN_IF_ERROR(CheckUnedited(*field, *counterpart));
      if (field->message_type() != nullptr && reached.insert(field->message_type()).second) {
        pending.emplace_back(field->message_type(), counterpart->message_type());
      }
    }
    TIDINGS_RETURN_IF_ERROR(CheckRequiredKept(*before, *after, "removed"));
    TIDINGS_RETURN_IF_ERROR(CheckRequiredKept(*after, *before, "added"));
  }
  return absl::OkStatus();
}

}  // namespace tidings
