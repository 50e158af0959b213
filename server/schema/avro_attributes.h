// Reads the attributes of one JSON object in an Avro definition. An error is INVALID_ARGUMENT; the
// caller says which object it is about.
#pragma once

#include <absl/status/statusor.h>

#include <boost/json/object.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "server/schema/avro_types.h"

namespace tidings {

// Returns `fallback` if the attribute is absent or null.
absl::StatusOr<std::string_view> ReadAvroString(const boost::json::object& object,
                                                std::string_view key,
                                                std::string_view fallback = {});

// Returns no strings if the attribute is absent.
absl::StatusOr<std::vector<std::string>> ReadAvroStrings(const boost::json::object& object,
                                                         std::string_view key);

// The full name that `name` stands for inside the namespace `space`.
std::string QualifyAvroName(std::string_view name, std::string_view space);

// These fill in their part of a type or a field.
absl::Status ReadAvroTypeName(const boost::json::object& object, std::string_view enclosing_space,
                              AvroType& type);
absl::Status ReadAvroSymbols(const boost::json::object& object, AvroType& type);
absl::Status ReadAvroFixedSize(const boost::json::object& object, AvroType& type);
absl::Status ReadAvroFieldExceptType(const boost::json::object& object, AvroField& field);

// Cannot fail: the specification has a logical type ignored if it is invalid.
void ReadAvroLogicalType(const boost::json::object& object, AvroType& type);

}  // namespace tidings
