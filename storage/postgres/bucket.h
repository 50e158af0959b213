#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "net/s3_client.h"
#include "storage/postgres/blob_url.h"
#include "storage/postgres/link.h"

namespace tidings::pgstore {

// Records that come to less stay in PostgreSQL.
inline constexpr std::size_t kSmallestObjectBytes = 256 << 10;

struct ObjectId {
  std::int64_t writer;
  std::int64_t number;

  bool operator==(const ObjectId&) const = default;
};

// Where a log record is in an object.
struct Extent {
  ObjectId object;
  std::int64_t start;
  std::int64_t size;
  std::int64_t checksum;
};

std::int64_t ChecksumOf(std::string_view record);

// The objects of one database. Its calls block for a bounded time. Thread-safe.
class Bucket {
 public:
  // Gives null if there is no `url`. Refuses if the database's objects are somewhere else.
  static absl::StatusOr<std::unique_ptr<Bucket>> Open(Database& database,
                                                      std::optional<BlobUrl> url);

  Bucket(Database& database, BlobUrl url, std::int64_t lineage)
      : database_(database), url_(std::move(url)), lineage_(lineage) {}

  // Records the intent, uploads, and gives the object's number. Unless a transaction soon claims
  // it, the object is collected.
  absl::StatusOr<std::int64_t> Upload(Link& link, std::string_view body);

  // Neighbours share a request. NOT_FOUND if an object is gone, DATA_LOSS if it has changed.
  absl::StatusOr<std::vector<Bytes>> Read(std::span<const Extent> extents);

  absl::Status Delete(ObjectId object);

  // After a failed upload this is false, so that no commit waits to find out whether the bucket is
  // back, until ResumeUploadsIfAble() has.
  bool takes_uploads() const { return takes_uploads_; }
  void ResumeUploadsIfAble();

  const BlobUrl& url() const { return url_; }

  // Marks the objects that it uploads as this database's, and no copy's.
  std::int64_t lineage() const { return lineage_; }

 private:
  absl::Status Try();
  void PauseUploads(const absl::Status& cause);
  std::string KeyOf(ObjectId object) const;

  template <typename Request>
  std::invoke_result_t<Request, net::S3Client&> Send(Request request);

  Database& database_;
  const BlobUrl url_;
  const std::int64_t lineage_;
  std::atomic<bool> takes_uploads_ = true;
  std::atomic<Instant> no_uploads_until_;
  std::atomic<Instant> no_requests_until_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<net::S3Client>> idle_clients_;
};

}  // namespace tidings::pgstore
