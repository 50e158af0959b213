#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/maintenance/key_uses.h"

namespace tidings {

// What a reading of a whole data directory has found.
struct Findings {
  bool is_whole() const { return faults.empty() && losses.empty(); }

  std::vector<std::string> faults;  // What is wrong with the files.
  std::vector<std::string> losses;  // What that means for resources and messages.

  // What could be read.
  std::uint64_t topics = 0;
  std::uint64_t subscriptions = 0;
  std::uint64_t messages = 0;
  std::uint64_t highest_id = 0;
  std::uint64_t store_identity = 0;
  KeyUses keys;
};

// For a terminal: the faults, the losses, and the totals.
std::string ToText(const Findings& findings);

}  // namespace tidings
