#pragma once

#include <absl/status/statusor.h>

#include <string_view>

#include "server/schema/avro_types.h"

namespace tidings {

// Reads an Avro 1.11 schema. An error is INVALID_ARGUMENT. It gives a line and column if the text
// is not JSON, and otherwise a path such as `definition.fields[2].type`.
absl::StatusOr<AvroTypes> ParseAvroDefinition(std::string_view definition);

}  // namespace tidings
