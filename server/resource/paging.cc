#include "server/resource/paging.h"

#include <absl/strings/escaping.h>

#include "core/status.h"

namespace tidings {
namespace {

constexpr std::int32_t kDefaultPageSize = 100;
constexpr std::int32_t kMaxPageSize = 1000;

// Ends the list and the name in a token. No UTF-8 text holds this byte, so neither can pass for a
// longer or a shorter one.
constexpr char kEnd = '\xff';

absl::StatusOr<std::string> LastNameIn(std::string_view token, std::string_view list) {
  const std::string prefix = std::string(list) + kEnd;
  std::string text;
  if (!absl::WebSafeBase64Unescape({token.data(), token.size()}, &text) ||
      text.size() <= prefix.size() || !text.starts_with(prefix) || !text.ends_with(kEnd)) {
    return InvalidArgument(
        "page_token is {}, which this list did not give out; pass the previous page's "
        "next_page_token unchanged, or no token to start over",
        Quoted(token));
  }
  text.pop_back();
  return text.substr(prefix.size());
}

}  // namespace

absl::StatusOr<PageRequest> ParsePageRequest(std::int32_t page_size, std::string_view page_token,
                                             std::string_view list) {
  if (page_size < 0 || page_size > kMaxPageSize) {
    return InvalidArgument("page_size is {}; use 1 to {}, or 0 for the default of {}", page_size,
                           kMaxPageSize, kDefaultPageSize);
  }
  PageRequest page{.size = static_cast<std::size_t>(page_size == 0 ? kDefaultPageSize : page_size)};
  if (!page_token.empty()) {
    TIDINGS_ASSIGN_OR_RETURN(page.after, LastNameIn(page_token, list));
  }
  return page;
}

std::string MakePageToken(std::string_view list, std::string_view last_name) {
  return absl::WebSafeBase64Escape(std::string(list) + kEnd + std::string(last_name) + kEnd);
}

}  // namespace tidings
