#include "server/schema/avro_attributes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <cmath>

#include "core/status.h"
#include "server/schema/limits.h"

namespace tidings {
namespace {

absl::Status CheckSimpleName(std::string_view what, std::string_view name) {
  const auto is_allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (name.empty() || name.size() > kMaxSchemaNameBytes || absl::ascii_isdigit(name.front()) ||
      !std::ranges::all_of(name, is_allowed)) {
    return InvalidArgument("{} is {}; use 1 to {} letters, digits and _, and no digit first", what,
                           Quoted(name), kMaxSchemaNameBytes);
  }
  return absl::OkStatus();
}

std::optional<std::int64_t> ReadCount(const boost::json::object& object, std::string_view key) {
  const boost::json::value* value = object.if_contains(key);
  if (value == nullptr || !value->is_int64() || value->get_int64() < 0) return std::nullopt;
  return value->get_int64();
}

// The decimal digits that always fit a signed number of `size` bytes.
double DigitsThatFit(std::uint64_t size) {
  return std::floor(std::log10(2.0) * (8 * static_cast<double>(size) - 1));
}

}  // namespace

absl::StatusOr<std::string_view> ReadAvroString(const boost::json::object& object,
                                                std::string_view key, std::string_view fallback) {
  const boost::json::value* value = object.if_contains(key);
  if (value == nullptr || value->is_null()) return fallback;
  if (!value->is_string()) return InvalidArgument(R"("{}" must be a string)", key);
  return std::string_view(value->get_string());
}

absl::StatusOr<std::vector<std::string>> ReadAvroStrings(const boost::json::object& object,
                                                         std::string_view key) {
  std::vector<std::string> strings;
  const boost::json::value* value = object.if_contains(key);
  if (value == nullptr) return strings;
  if (!value->is_array() ||
      !std::ranges::all_of(value->get_array(), &boost::json::value::is_string)) {
    return InvalidArgument(R"("{}" must be an array of strings)", key);
  }
  for (const boost::json::value& item : value->get_array()) strings.emplace_back(item.get_string());
  return strings;
}

std::string QualifyAvroName(std::string_view name, std::string_view space) {
  if (name.starts_with('.')) return std::string(name.substr(1));
  if (space.empty() || name.find('.') != std::string_view::npos) return std::string(name);
  return fmt::format("{}.{}", space, name);
}

absl::Status ReadAvroTypeName(const boost::json::object& object, std::string_view enclosing_space,
                              AvroType& type) {
  TIDINGS_ASSIGN_OR_RETURN(const std::string_view name, ReadAvroString(object, "name"));
  TIDINGS_ASSIGN_OR_RETURN(const std::string_view space,
                           ReadAvroString(object, "namespace", enclosing_space));
  if (name.empty()) return InvalidArgument(R"(give the {} a "name")", NameOf(type.kind));
  type.name = QualifyAvroName(name, space);
  if (type.name.size() > kMaxSchemaNameBytes) {
    return InvalidArgument("the full name has {} bytes; use at most {}", type.name.size(),
                           kMaxSchemaNameBytes);
  }
  for (const absl::string_view part : absl::StrSplit(type.name, '.')) {
    TIDINGS_RETURN_IF_ERROR(CheckSimpleName("a part of the full name", {part.data(), part.size()}));
  }
  TIDINGS_ASSIGN_OR_RETURN(const auto aliases, ReadAvroStrings(object, "aliases"));
  for (const std::string& alias : aliases) type.aliases.emplace_back(Unqualified(alias));
  return absl::OkStatus();
}

absl::Status ReadAvroSymbols(const boost::json::object& object, AvroType& type) {
  TIDINGS_ASSIGN_OR_RETURN(type.symbols, ReadAvroStrings(object, "symbols"));
  if (type.symbols.empty()) return InvalidArgument(R"(give the enum some "symbols")");
  for (std::size_t i = 0; i < type.symbols.size(); ++i) {
    TIDINGS_RETURN_IF_ERROR(CheckSimpleName("a symbol", type.symbols[i]));
    if (!type.positions.Add(type.symbols[i], i)) {
      return InvalidArgument("symbol {} appears twice", type.symbols[i]);
    }
  }
  type.has_default_symbol = object.contains("default");
  TIDINGS_ASSIGN_OR_RETURN(const std::string_view symbol, ReadAvroString(object, "default"));
  if (type.has_default_symbol && !type.positions.Find(symbol)) {
    return InvalidArgument("the default is {}; use one of the symbols", Quoted(symbol));
  }
  return absl::OkStatus();
}

absl::Status ReadAvroFixedSize(const boost::json::object& object, AvroType& type) {
  const std::optional<std::int64_t> size = ReadCount(object, "size");
  if (!size) return InvalidArgument(R"(give the fixed a "size", as a whole number of bytes)");
  type.size = *size;
  type.takes_no_bytes = type.size == 0;
  return absl::OkStatus();
}

absl::Status ReadAvroFieldExceptType(const boost::json::object& object, AvroField& field) {
  TIDINGS_ASSIGN_OR_RETURN(field.name, ReadAvroString(object, "name"));
  TIDINGS_RETURN_IF_ERROR(CheckSimpleName("the field's name", field.name));
  TIDINGS_ASSIGN_OR_RETURN(field.aliases, ReadAvroStrings(object, "aliases"));
  TIDINGS_ASSIGN_OR_RETURN(const std::string_view order,
                           ReadAvroString(object, "order", "ascending"));
  if (order != "ascending" && order != "descending" && order != "ignore") {
    return InvalidArgument("the order is {}; use ascending, descending or ignore", Quoted(order));
  }
  // Pub/Sub does not check a default against the field's type, and its own examples rely on that.
  field.has_default = object.contains("default");
  return absl::OkStatus();
}

void ReadAvroLogicalType(const boost::json::object& object, AvroType& type) {
  type.logical_type = ReadAvroString(object, "logicalType").value_or("");
  if (type.logical_type != "decimal") return;

  const std::int64_t precision = ReadCount(object, "precision").value_or(0);
  const std::optional<std::int64_t> scale =
      object.contains("scale") ? ReadCount(object, "scale") : 0;
  const bool has_room =
      type.kind == AvroKind::kBytes ||
      (type.kind == AvroKind::kFixed && static_cast<double>(precision) <= DigitsThatFit(type.size));
  if (has_room && precision > 0 && scale && *scale <= precision) {
    type.decimal = {.precision = precision, .scale = *scale};
  }
}

}  // namespace tidings
