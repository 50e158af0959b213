#include "storage/postgres/blob_url.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <curl/curl.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <vector>

namespace tidings::pgstore {
namespace {

absl::Status BadBlobUrl(std::string_view fault) {
  return InvalidArgument(
      "--blob-store {}; write it as s3://BUCKET/PREFIX?endpoint=URL&region=NAME&grace=2d", fault);
}

std::string PercentDecoded(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> decoded(
      curl_easy_unescape(nullptr, text.c_str(), 0, nullptr), curl_free);
  return decoded.get();
}

bool IsPathPart(const std::string& part) {
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  return part != "." && part != ".." && std::ranges::all_of(part, fits);
}

absl::StatusOr<Duration> ParseGrace(const std::string& text) {
  constexpr std::uint32_t kMaxCount = 1'000'000;
  const std::map<char, std::int64_t> unit_seconds{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
  const auto unit = unit_seconds.find(text.empty() ? ' ' : text.back());
  std::uint32_t count = 0;
  if (unit == unit_seconds.end() || !absl::SimpleAtoi(text.substr(0, text.size() - 1), &count) ||
      count > kMaxCount) {
    return BadBlobUrl("has a grace that is not like 30s, 10m, 1h or 7d");
  }
  return std::chrono::seconds(count * unit->second);
}

std::string VariableOrEmpty(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

absl::StatusOr<BlobUrl> BlobUrl::Parse(const std::string& url) {
  constexpr std::string_view kScheme = "s3://";
  if (!url.starts_with(kScheme)) return BadBlobUrl("does not start with s3://");
  const std::pair<std::string, std::string> halves =
      absl::StrSplit(url.substr(kScheme.size()), absl::MaxSplits('?', 1));
  const std::vector<std::string> path = absl::StrSplit(halves.first, '/', absl::SkipEmpty());
  if (path.empty() || halves.first.starts_with('/') || !std::ranges::all_of(path, IsPathPart))
    return BadBlobUrl("needs a bucket, and any prefix, of letters, digits, -, _ and .");

  BlobUrl parsed{.location = {.region = "us-east-1",
                              .access_key_id = VariableOrEmpty("AWS_ACCESS_KEY_ID"),
                              .secret_access_key = VariableOrEmpty("AWS_SECRET_ACCESS_KEY")}};
  for (std::size_t i = 1; i < path.size(); ++i) parsed.prefix += path[i] + '/';
  parsed.name = fmt::format("s3://{}/{}", path[0], parsed.prefix);
  parsed.name.pop_back();

  std::string endpoint;
  for (const auto parameter : absl::StrSplit(halves.second, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> given =
        absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    const std::string value = PercentDecoded(given.second);
    if (given.first == "endpoint") {
      endpoint = value;
    } else if (given.first == "region") {
      parsed.location.region = value;
    } else if (given.first == "ca-file") {
      parsed.location.ca_file = value;
    } else if (given.first == "grace") {
      TIDINGS_ASSIGN_OR_RETURN(parsed.grace, ParseGrace(value));
    } else {
      return BadBlobUrl("has a parameter other than endpoint, region, grace and ca-file");
    }
  }
  if (endpoint.empty())
    endpoint = fmt::format("https://s3.{}.amazonaws.com", parsed.location.region);
  parsed.location.url = endpoint.substr(0, endpoint.find_last_not_of('/') + 1) + '/' + path[0];
  if (parsed.location.access_key_id.empty() || parsed.location.secret_access_key.empty())
    return InvalidArgument("--blob-store needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  if (const absl::Status form = net::CheckS3Location(parsed.location); !form.ok())
    return BadBlobUrl(fmt::format("has a bad endpoint, region or key ({})", MessageOf(form)));
  return parsed;
}

}  // namespace tidings::pgstore
