#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"
#include "net/s3_connection.h"

namespace tidings::net {

// Keeps objects in one bucket of an S3-compatible store. Its calls block for a bounded time, and
// fail as S3Connection's do. Not thread-safe.
//
// Stores differ over keys that have a backslash or an empty, "." or ".." part: pass none.
class S3Client {
 public:
  // An object that is being written in parts. It appears when it is completed; until then or until
  // it is aborted, the store keeps its parts.
  struct Upload {
    std::string key;
    std::string id;
    std::vector<std::string> part_tags;
  };

  explicit S3Client(S3Location location) : connection_(std::move(location)) {}

  absl::Status Put(std::string_view key, std::string_view content_type, std::string_view body);

  // These three get one brief try. Deleting what is not there succeeds.
  absl::Status PutOnce(std::string_view key, std::string_view body);
  absl::StatusOr<std::string> GetRange(std::string_view key, std::size_t start, std::size_t size);
  absl::Status Delete(std::string_view key);

  absl::StatusOr<Upload> BeginUpload(std::string_view key, std::string_view content_type);

  // All parts but the last must have one size, of 5 MiB or more.
  absl::Status AddPart(Upload& upload, std::string_view body);
  absl::Status Complete(const Upload& upload);

  // These two are for cleaning up, and soon give up. The list is of the first hundred.
  absl::Status Abort(const Upload& upload);
  absl::StatusOr<std::vector<Upload>> ListUploads(std::string_view key_prefix);

 private:
  S3Connection connection_;
};

}  // namespace tidings::net
