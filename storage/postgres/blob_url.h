#pragma once

#include <string>

#include "core/status.h"
#include "core/time.h"
#include "net/s3_connection.h"

namespace tidings::pgstore {

// s3://BUCKET/PREFIX?endpoint=URL&region=NAME&grace=DURATION&ca-file=PATH
struct BlobUrl {
  // Takes the key from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  static absl::StatusOr<BlobUrl> Parse(const std::string& url);

  std::string name;    // s3://BUCKET/PREFIX, which is the same by whatever endpoint it is reached.
  std::string prefix;  // Empty, or ends in a slash.
  net::S3Location location;
  // How long an object stays once nothing points to it. Last night's backup still may.
  Duration grace = std::chrono::days(2);
};

}  // namespace tidings::pgstore
