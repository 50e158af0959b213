// Short ways to write Avro definitions.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace tidings {

inline std::string Record(std::string_view fields, std::string_view name = "Order") {
  return fmt::format(R"({{"type": "record", "name": "{}", "fields": [{}]}})", name, fields);
}

inline std::string Field(std::string_view name, std::string_view type, std::string_view more = "") {
  return fmt::format(R"({{"name": "{}", "type": {}{}}})", name, type, more);
}

inline std::string ArrayOf(std::string_view type) {
  return fmt::format(R"({{"type": "array", "items": {}}})", type);
}

// Each of `levels` records holds the one before it twice, so the last has 2^levels leaves.
inline std::string DoublingRecords(int levels, std::string_view leaf) {
  std::string type = Record(Field("leaf", leaf), "R0");
  for (int i = 1; i <= levels; ++i) {
    type = Record(Field("a", type) + "," + Field("b", fmt::format(R"("R{}")", i - 1)),
                  fmt::format("R{}", i));
  }
  return type;
}

inline const std::string kLinkedList = Record(Field("next", R"(["null", "Node"])"), "Node");

}  // namespace tidings
