// An Avro schema as a graph of types, which has cycles if the schema is recursive.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/schema/name_index.h"

namespace tidings {

enum class AvroKind : std::uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,  // The last of the primitives.
  kRecord,
  kEnum,
  kFixed,
  kArray,
  kMap,
  kUnion,
};

// As a definition spells them, in the order of AvroKind.
inline constexpr auto kAvroKindNames =
    std::to_array<std::string_view>({"null", "boolean", "int", "long", "float", "double", "bytes",
                                     "string", "record", "enum", "fixed", "array", "map", "union"});

constexpr std::string_view NameOf(AvroKind kind) {
  return kAvroKindNames[static_cast<std::size_t>(kind)];
}
constexpr bool IsPrimitive(AvroKind kind) { return kind <= AvroKind::kString; }
constexpr bool IsNamed(AvroKind kind) {
  return kind == AvroKind::kRecord || kind == AvroKind::kEnum || kind == AvroKind::kFixed;
}

// A name without its namespace.
constexpr std::string_view Unqualified(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

struct AvroType;

struct AvroField {
  std::string name;
  const AvroType* type = nullptr;
  std::vector<std::string> aliases;
  bool has_default = false;
};

struct AvroDecimal {
  std::int64_t precision = 0;
  std::int64_t scale = 0;

  bool operator==(const AvroDecimal&) const = default;
};

// Each member after `name` matters only to the kinds that its comment gives.
struct AvroType {
  AvroKind kind = AvroKind::kNull;

  // Whether a value takes no bytes in the binary encoding: null, and records of nothing else.
  bool takes_no_bytes = false;

  // A named type's full name, or else the kind's. It is also the type's key in a union.
  std::string name;

  std::vector<std::string> aliases;  // Named types. Without their namespaces.

  // As written, even if unknown. It never changes which values are valid.
  std::string logical_type;
  std::optional<AvroDecimal> decimal;  // Bytes and fixed, if `logical_type` is a valid decimal.

  std::vector<AvroField> fields;                    // Record.
  std::vector<const AvroField*> fields_with_bytes;  // Record: all that a binary reader must visit.
  std::vector<std::string> symbols;                 // Enum.
  bool has_default_symbol = false;                  // Enum.
  std::uint64_t size = 0;                           // Fixed.
  const AvroType* element = nullptr;                // Array and map.
  std::vector<const AvroType*> branches;            // Union.

  // Of the fields, symbols or branches. A branch is also under its short name, if that is unique.
  NameIndex positions;
};

// Owns the types of one definition.
struct AvroTypes {
  const AvroType* root = nullptr;
  std::vector<std::unique_ptr<AvroType>> all;
};

}  // namespace tidings
