// How Admin's methods call the broker.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/src/admin_conversions.h"
#include "client/src/connection.h"

namespace tidings::inline client_v1 {

inline constexpr CallOptions kSafeToRepeat{.retry = Retry::kWhileUnavailable};
inline constexpr CallOptions kSendOnce{.retry = Retry::kNever};

inline constexpr int kLargestPage = 1000;

// Makes a call, and returns its response as the library's own type.
template <typename Response, typename Request>
auto CallAndConvert(const Connection& connection, std::string_view method, const Request& request,
                    const CallOptions& options)
    -> absl::StatusOr<decltype(FromProto(std::declval<Response>()))> {
  const absl::StatusOr<Response> response = connection.Call<Response>(method, request, options);
  if (!response.ok()) return response.status();
  return FromProto(*response);
}

// Makes a call whose response says nothing.
template <typename Request>
absl::Status CallForStatus(const Connection& connection, std::string_view method,
                           const Request& request, const CallOptions& options) {
  return connection.CallEncoded(method, request.SerializeAsString(), options).status();
}

// Gives `visit` each page, until it returns false.
template <typename Response, typename Request, typename Visit>
absl::Status ForEachPage(const Connection& connection, std::string_view method, Request request,
                         const Visit& visit) {
  while (true) {
    const absl::StatusOr<Response> page = connection.Call<Response>(method, request, kSafeToRepeat);
    if (!page.ok()) return page.status();
    if (!visit(*page) || page->next_page_token().empty()) return absl::OkStatus();
    request.set_page_token(page->next_page_token());
  }
}

// Gathers the field `entries` of every page.
template <typename Request, typename Response, typename Entry>
auto ListAll(const Connection& connection, std::string_view method, Request request,
             const google::protobuf::RepeatedPtrField<Entry>& (Response::*entries)() const)
    -> absl::StatusOr<std::vector<decltype(FromProto(std::declval<Entry>()))>> {
  std::vector<decltype(FromProto(std::declval<Entry>()))> all;
  request.set_page_size(kLargestPage);
  absl::Status status =
      ForEachPage<Response>(connection, method, std::move(request), [&](const Response& page) {
        for (const Entry& entry : (page.*entries)()) all.push_back(FromProto(entry));
        return true;
      });
  if (!status.ok()) return status;
  return all;
}

}  // namespace tidings::inline client_v1
