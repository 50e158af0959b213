#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/status.h"

namespace tidings::net {

struct S3Location {
  std::string url;  // Of the bucket: https://BUCKET.HOST or https://HOST/BUCKET.
  std::string region;
  std::string access_key_id;
  std::string secret_access_key;
  std::string ca_file;  // If set, it is trusted in place of the system's authorities.
};

// Checks only the form. An error is INVALID_ARGUMENT, and quotes none of the values.
absl::Status CheckS3Location(const S3Location& location);

// A brief try ends after this long, and a second more for each MiB that it moves.
inline constexpr std::chrono::seconds kBriefS3Time{5};

struct S3Request {
  const char* method = "GET";
  std::string_view key;  // Empty for the bucket itself.
  std::map<std::string_view, std::string> query;
  std::string_view content_type = "application/octet-stream";
  std::string_view body;
  bool is_optional = false;  // It then gets one brief try: see kBriefS3Time.
  std::size_t range_start = 0;
  std::size_t range_size = 0;  // Zero for the whole object.
};

struct S3Response {
  long status = 0;
  std::string etag;
  std::string body;
};

// Signs requests and sends them, on one connection while that lasts. Not thread-safe.
class S3Connection {
 public:
  explicit S3Connection(S3Location location);

  // Blocks, and tries again after what looks like a passing fault. An error means that no status
  // arrived; it is UNAVAILABLE, and holds nothing of the location.
  absl::StatusOr<S3Response> Send(const S3Request& request);

 private:
  std::string UrlOf(const S3Request& request) const;

  const S3Location location_;
  const std::unique_ptr<void, void (*)(void*)> handle_;  // libcurl's.
};

}  // namespace tidings::net
