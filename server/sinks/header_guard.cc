#include "server/sinks/header_guard.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <string>

#include "core/bytes.h"

namespace tidings {
namespace {

constexpr auto kReservedHeaders =
    std::to_array<std::string_view>({"host", "content-length", "transfer-encoding", "connection",
                                     "expect", "upgrade", "te", "trailer"});

bool IsTokenCharacter(char character) {
  return absl::ascii_isalnum(character) ||
         std::string_view("!#$%&'*+-.^_`|~").find(character) != std::string_view::npos;
}

}  // namespace

bool IsAllowedHeaderName(std::string_view name, bool request_has_token) {
  if (name.empty() || !std::ranges::all_of(name, IsTokenCharacter)) return false;
  const std::string lower = absl::AsciiStrToLower(ToAbsl(name));
  if (lower == "authorization") return !request_has_token;
  return std::ranges::count(kReservedHeaders, lower) == 0 && !lower.starts_with("proxy-") &&
         !lower.starts_with("x-goog-pubsub-");
}

bool IsAllowedHeaderValue(std::string_view value) {
  return std::ranges::none_of(value, absl::ascii_iscntrl);
}

}  // namespace tidings
