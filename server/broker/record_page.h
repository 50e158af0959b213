// Pages of catalog records, as the responses of list calls.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "server/broker/catalog.h"
#include "server/resource/limits.h"

namespace tidings {

// Calls `add(response, resource)` for those of `records` that fit on the page, as clients see them.
// If any are left, the response gets the token for the next page of `list`.
template <typename Response, typename Add>
Response MakePage(const Catalog& catalog, const std::vector<RecordPtr>& records,
                  const PageRequest& page, std::string_view list, Add add) {
  Response response;
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < std::min(page.size, records.size()) && bytes < kMaxPageBytes;
       ++count) {
    const stored::Resource resource = catalog.Shown(records[count]->resource);
    bytes += resource.ByteSizeLong();
    add(response, resource);
  }
  if (count < records.size())
    response.set_next_page_token(MakePageToken(list, NameOf(records[count - 1]->resource)));
  return response;
}

// The page that `request` asks for, of the resources whose names start with `prefix`.
template <typename Response, typename Request, typename Add>
absl::StatusOr<Response> PageOfCollection(const Catalog& catalog, std::string_view prefix,
                                          const Request& request, Add add) {
  TIDINGS_ASSIGN_OR_RETURN(const PageRequest page,
                           ParsePageRequest(request.page_size(), request.page_token(), prefix));
  return MakePage<Response>(catalog, catalog.ListCollection(prefix, page), page, prefix, add);
}

}  // namespace tidings
