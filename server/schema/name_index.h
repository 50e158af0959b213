#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/bytes.h"

namespace tidings {

// Takes the name of a field, symbol or branch to its position.
class NameIndex {
 public:
  // Returns false, and changes nothing, if the name is taken.
  bool Add(std::string_view name, std::size_t position) {
    return positions_.try_emplace(std::string(name), position).second;
  }

  std::optional<std::size_t> Find(std::string_view name) const {
    const auto found = positions_.find(ToAbsl(name));
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  absl::flat_hash_map<std::string, std::size_t> positions_;
};

}  // namespace tidings
