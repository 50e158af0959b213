// Paging through a list that is sorted by name.
//
// A token holds the last name given out, so it outlasts restarts and changes to the list. `list`
// says what is listed, such as a collection prefix: a token works only for the list that made it.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tidings {

struct PageRequest {
  std::size_t size;   // At least 1.
  std::string after;  // The page starts after this name. Empty for the first page.
};

absl::StatusOr<PageRequest> ParsePageRequest(std::int32_t page_size, std::string_view page_token,
                                             std::string_view list);

// The token for the page that follows `last_name`. It is safe in a URL.
std::string MakePageToken(std::string_view list, std::string_view last_name);

}  // namespace tidings
