#include "client/src/protocol.h"

#include <absl/strings/str_cat.h>

#include <random>

namespace tidings::inline client_v1::protocol {

std::string RandomId() {
  std::random_device chance;
  std::string id;
  while (id.size() < 32) absl::StrAppend(&id, absl::Hex(chance(), absl::kZeroPad8));
  return id;
}

}  // namespace tidings::inline client_v1::protocol
