#include "storage/postgres/bucket.h"

#include <isa-l/crc.h>
#include <spdlog/spdlog.h>

#include "storage/postgres/loop.h"

namespace tidings::pgstore {
namespace {

constexpr std::chrono::seconds kRestAfterFailedUpload{3};

// The requests that have queued up behind one that timed out fail in this time.
constexpr std::chrono::milliseconds kRestAfterTimeout{250};

constexpr const char* kReadBucket = R"sql(
SELECT bucket, EXISTS (SELECT FROM objects WHERE is_claimed),
  EXISTS (SELECT FROM members m
          WHERE m.bucket = cluster.bucket AND m.bucket <> '' AND renewed_at + lease > now())
FROM cluster)sql";

constexpr const char* kSetBucket =
    "UPDATE cluster SET bucket = $1 WHERE NOT EXISTS (SELECT FROM objects WHERE is_claimed)";

// Any member may come to own the topic, so each must be able to read the object.
constexpr const char* kRecordIntent = R"sql(
INSERT INTO objects (writer, number, size, lineage, delete_at)
SELECT $1::bigint, $2::bigint, $3::bigint, $5::bigint, now() + interval '40 seconds'
FROM cluster WHERE bucket = $4 AND NOT EXISTS (SELECT FROM members WHERE bucket <> $4)
RETURNING 1)sql";

}  // namespace

std::int64_t ChecksumOf(std::string_view record) {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(record.data()), record.size());
}

template <typename Request>
std::invoke_result_t<Request, net::S3Client&> Bucket::Send(Request request) {
  const Instant start = SteadyNow();
  if (start < no_requests_until_.load()) return Unavailable("the object store does not answer");
  std::unique_lock lock(mutex_);
  if (idle_clients_.empty())
    idle_clients_.push_back(std::make_unique<net::S3Client>(url_.location));
  std::unique_ptr<net::S3Client> client = std::move(idle_clients_.back());
  idle_clients_.pop_back();
  lock.unlock();
  auto result = request(*client);
  if (!result.ok() && SteadyNow() - start >= net::kBriefS3Time)
    no_requests_until_ = SteadyNow() + kRestAfterTimeout;
  lock.lock();
  idle_clients_.push_back(std::move(client));
  return result;
}

absl::StatusOr<std::unique_ptr<Bucket>> Bucket::Open(Database& database,
                                                     std::optional<BlobUrl> url) {
  Link link(database);
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows recorded, link.Call(kReadBucket));
  const bool is_known = url && url->name == recorded.Text(0, 0);
  if (!is_known && recorded.IsTrue(0, 1)) {
    return FailedPrecondition("it keeps messages in {}; give that as --blob-store",
                              recorded.Text(0, 0));
  }
  if (!url) return nullptr;
  if (!is_known && recorded.IsTrue(0, 2)) {
    return FailedPrecondition("its other brokers use {}; give that as --blob-store",
                              recorded.Text(0, 0));
  }
  TIDINGS_ASSIGN_OR_RETURN(const postgres::Rows lineages,
                           link.Call("SELECT keep_lineages('{}', $1)", {database.writer()}));
  auto bucket = std::make_unique<Bucket>(database, *std::move(url), lineages.Integer(0, 0));
  const absl::Status tried = bucket->Try();
  if (tried.ok()) {
    if (!is_known) TIDINGS_RETURN_IF_ERROR(link.Call(kSetBucket, {bucket->url_.name}).status());
    return bucket;
  }
  // A cluster serves through an outage of a bucket that has worked, so a broker may start in one.
  if (is_known && absl::IsUnavailable(tried)) {
    bucket->PauseUploads(tried);
    return bucket;
  }
  return FailedPrecondition(
      "cannot keep objects in {}: {}; the bucket must exist, and the key must be allowed to put, "
      "get and delete objects",
      bucket->url_.name, MessageOf(tried));
}

// Every broker uses the same name, so a crash here leaves at most one small object, until the next.
absl::Status Bucket::Try() {
  const std::string key = KeyOf({0, 0});
  return Send([&](net::S3Client& client) {
    TIDINGS_RETURN_IF_ERROR(client.PutOnce(key, "tidings"));
    // Another broker that is starting may have deleted it.
    const absl::Status read = client.GetRange(key, 1, 2).status();
    if (!absl::IsNotFound(read)) TIDINGS_RETURN_IF_ERROR(read);
    return client.Delete(key);
  });
}

absl::StatusOr<std::int64_t> Bucket::Upload(Link& link, std::string_view body) {
  const ObjectId object{database_.writer(), database_.TakeNumbers(1)};
  TIDINGS_ASSIGN_OR_RETURN(
      const postgres::Rows intent,
      link.Call(kRecordIntent, {object.writer, object.number, body.size(), url_.name, lineage_}));
  // A second try could succeed while the first is yet to land, after the object has been deleted.
  absl::Status status =
      intent.size() == 0
          ? FailedPrecondition("another broker has no --blob-store, or a different one")
          : Send([&](net::S3Client& client) { return client.PutOnce(KeyOf(object), body); });
  if (status.ok()) return object.number;
  PauseUploads(status);
  return status;
}

void Bucket::PauseUploads(const absl::Status& cause) {
  no_uploads_until_ = SteadyNow() + kRestAfterFailedUpload;
  if (!takes_uploads_.exchange(false)) return;
  spdlog::warn("New messages stay in PostgreSQL until {} takes uploads: {}", url_.name,
               MessageOf(cause));
}

void Bucket::ResumeUploadsIfAble() {
  if (takes_uploads_ || SteadyNow() < no_uploads_until_.load()) return;
  if (const absl::Status tried = Try(); !tried.ok()) return PauseUploads(tried);
  takes_uploads_ = true;
  spdlog::info("{} takes uploads again", url_.name);
}

absl::StatusOr<std::vector<Bytes>> Bucket::Read(std::span<const Extent> extents) {
  std::vector<Bytes> records;
  while (records.size() < extents.size()) {
    const Extent& first = extents[records.size()];
    std::size_t end = records.size();
    std::int64_t size = 0;
    while (end < extents.size() && extents[end].object == first.object &&
           extents[end].start == first.start + size) {
      size += extents[end++].size;
    }
    const std::string key = KeyOf(first.object);
    TIDINGS_ASSIGN_OR_RETURN(std::string body, Send([&](net::S3Client& client) {
                               return client.GetRange(key, first.start, size);
                             }));
    const bool is_alone = end == records.size() + 1;
    const Bytes range(std::move(body));
    while (records.size() < end) {
      const Extent& extent = extents[records.size()];
      const std::string_view record = range.view().substr(extent.start - first.start, extent.size);
      if (ChecksumOf(record) != extent.checksum) return DataLoss("the object {} is damaged", key);
      // A cache counts each record's own size, so none may keep its neighbours in memory.
      records.push_back(is_alone ? range : Bytes(std::string(record)));
    }
  }
  return records;
}

absl::Status Bucket::Delete(ObjectId object) {
  return Send([&](net::S3Client& client) { return client.Delete(KeyOf(object)); });
}

std::string Bucket::KeyOf(ObjectId object) const {
  return fmt::format("{}{}/{:016x}-{}", url_.prefix, database_.id(), object.writer, object.number);
}

}  // namespace tidings::pgstore
