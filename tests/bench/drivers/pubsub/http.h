#pragma once

// The little of HTTP/1.1 that REST calls need.

#include <fmt/core.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tests/bench/drivers/load/connection.h"
#include "tests/bench/drivers/load/fail.h"

namespace tidings::bench::pubsub {

// Makes `request` a POST to /v1/`target`, of the JSON that `append_body` appends to it.
template <class AppendBody>
void WritePost(std::string_view target, std::string& request, AppendBody append_body) {
  constexpr std::string_view kLengthField = "0000000000\r\n\r\n";
  request.clear();
  request += fmt::format(
      "POST /v1/{} HTTP/1.1\r\nHost: localhost\r\nContent-Type: "
      "application/json\r\nContent-Length: {}",
      target, kLengthField);
  const std::size_t head_size = request.size();
  append_body();
  fmt::format_to(request.data() + head_size - kLengthField.size(), "{:010}",
                 request.size() - head_size);
}

// Returns the body of the next response. Fails the run unless it is a success.
inline std::string_view ReadSuccess(Connection& connection) {
  constexpr std::string_view kLengthHeader = "Content-Length: ";
  const bool succeeded = connection.ReadLine().starts_with("HTTP/1.1 200");
  std::uint64_t length = 0;
  for (std::string_view line; !(line = connection.ReadLine()).empty();) {
    if (line.starts_with(kLengthHeader)) length = ParseCount(line.substr(kLengthHeader.size()));
  }
  const std::string_view body = connection.Read(length);
  if (!succeeded) Fail("a REST call returned {}", body);
  return body;
}

}  // namespace tidings::bench::pubsub
