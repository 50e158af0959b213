#include "storage/postgres/postgres_store.h"

#include <algorithm>
#include <optional>

#include "core/byte_size.h"
#include "storage/postgres/feed.h"
#include "storage/postgres/group_committer.h"
#include "storage/postgres/janitor.h"
#include "storage/postgres/lease.h"
#include "storage/postgres/object_collector.h"
#include "storage/postgres/readers.h"
#include "storage/roster.h"

namespace tidings {
namespace pgstore {
namespace {

class PartitionHandle final : public Partition {
 public:
  PartitionHandle(GroupCommitter& committer, Readers& readers, GroupCommitter::TenurePtr tenure)
      : committer_(committer), readers_(readers), tenure_(std::move(tenure)) {}
  ~PartitionHandle() override { committer_.Close(tenure_); }

  void Write(Commit commit, Callback<absl::Status> done) override {
    committer_.Write(tenure_, std::move(commit), std::move(done));
  }

  void ReadLog(SequenceRange keys, std::size_t byte_limit, Readers::LogCallback done) override {
    readers_.ReadLog(tenure_->partition, keys, byte_limit, std::move(done));
  }

  void ReadState(KeyRange keys, std::size_t byte_limit, Readers::StateCallback done) override {
    readers_.ReadState(tenure_->partition, std::move(keys), byte_limit, std::move(done));
  }

  void FindState(std::vector<std::string> keys, Readers::StateCallback done) override {
    readers_.FindState(tenure_->partition, keys, std::move(done));
  }

 private:
  GroupCommitter& committer_;
  Readers& readers_;
  const GroupCommitter::TenurePtr tenure_;
};

// Each of up to three groups under way is copied at most twice, and reads need as much again.
std::size_t GroupBytesWithin(std::uint64_t memory_bytes) {
  return std::clamp<std::uint64_t>(memory_bytes / 16, kMiB, 4 * kMiB);
}

class PostgresStore final : public Store, public Roster {
 public:
  PostgresStore(std::unique_ptr<Database> database, std::unique_ptr<Bucket> bucket,
                const PostgresStoreOptions& options)
      : database_(std::move(database)),
        bucket_(std::move(bucket)),
        cap_bytes_(options.max_stored_bytes),
        janitor_(*database_, bucket_ ? bucket_->url().grace : BlobUrl().grace, cap_bytes_ > 0),
        feed_(*database_, [this](PartitionId id) { committer_.NoteMoved(id); }),
        committer_(*database_, feed_,
                   {bucket_.get(), GroupBytesWithin(options.memory_bytes),
                    std::bind_front(&Janitor::NoteWrite, &janitor_)}),
        readers_(*database_, bucket_.get()),
        lease_(*database_, feed_, bucket_ ? bucket_->url().name : "") {
    if (bucket_) collector_.emplace(*database_, *bucket_);
  }

  // These call each other, so all stop before any goes.
  ~PostgresStore() override {
    database_->BeginClosing();
    lease_.Stop();
    committer_.Stop();
    feed_.Stop();
  }

  absl::Status Start() { return janitor_.Start(); }

  absl::Status FollowCatalog(CatalogFollower& follower) override { return feed_.Follow(follower); }

  void Open(PartitionId id, Callback<absl::StatusOr<std::unique_ptr<Partition>>> done) override {
    committer_.Open(id, [this, done = std::move(done)](
                            absl::StatusOr<GroupCommitter::TenurePtr> tenure) mutable {
      if (!tenure.ok()) return done(tenure.status());
      done(std::make_unique<PartitionHandle>(committer_, readers_, *std::move(tenure)));
    });
  }

  void ReserveIds(std::uint64_t count, std::uint64_t at_least,
                  Callback<absl::StatusOr<std::uint64_t>> done) override {
    committer_.ReserveIds(count, at_least, std::move(done));
  }

  absl::Status CheckRoom() const override {
    if (cap_bytes_ == 0 || janitor_.stored_bytes() < cap_bytes_) return absl::OkStatus();
    return ResourceExhausted(
        "the cluster stores {}, the cap of --max-stored; acknowledge messages or delete "
        "subscriptions, and publishing resumes",
        ByteSizeText(cap_bytes_));
  }

  absl::Status CheckHealth() const override {
    TIDINGS_RETURN_IF_ERROR(database_->health());
    if (!lease_.has_lapsed()) return absl::OkStatus();
    return Unavailable("the broker could not renew its lease in time; retry");
  }

  StoreUsage usage() const override {
    return {janitor_.stored_bytes(), cap_bytes_, committer_.latencies()};
  }

  Roster* roster() override { return this; }

  absl::StatusOr<BrokerId> Join(std::string card, Duration lease,
                                RosterFollower follower) override {
    TIDINGS_RETURN_IF_ERROR(lease_.Join(std::move(card), lease, std::move(follower)));
    return database_->broker();
  }

  bool holds_lease() const override { return lease_.is_held(); }

  void SetCard(std::string card, Callback<absl::Status> done) override {
    lease_.SetCard(std::move(card), std::move(done));
  }

  void Reassign(std::vector<Move> moves, Callback<absl::Status> done) override {
    postgres::Columns columns("iii");
    for (const auto& [partition, from, to] : moves) columns.AddRow(partition, from, to);
    postgres::Parameters parameters{database_->broker()};
    columns.MoveTo(parameters);
    committer_.Call("SELECT reassign($1, $2, $3, $4)", std::move(parameters), std::move(done));
  }

  void Remove(BrokerId member, Callback<absl::Status> done) override {
    if (member == database_->broker()) return lease_.Leave(std::move(done));
    committer_.Call("SELECT take_off($1, $2, 0)", {database_->broker(), member}, std::move(done));
  }

  void CatchUp(Callback<absl::Status> done) override { feed_.CatchUp(std::move(done)); }

 private:
  const std::unique_ptr<Database> database_;
  const std::unique_ptr<Bucket> bucket_;
  const std::uint64_t cap_bytes_;
  Janitor janitor_;
  Feed feed_;
  GroupCommitter committer_;
  Readers readers_;
  Lease lease_;
  std::optional<ObjectCollector> collector_;
};

absl::StatusOr<std::unique_ptr<Store>> StartStore(DatabaseUrl url, std::optional<BlobUrl> blob_url,
                                                  const PostgresStoreOptions& options) {
  auto database = std::make_unique<Database>(std::move(url));
  TIDINGS_RETURN_IF_ERROR(database->Start());
  TIDINGS_ASSIGN_OR_RETURN(auto bucket, Bucket::Open(*database, std::move(blob_url)));
  auto store = std::make_unique<PostgresStore>(std::move(database), std::move(bucket), options);
  TIDINGS_RETURN_IF_ERROR(store->Start());
  return store;
}

}  // namespace
}  // namespace pgstore

absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const PostgresStoreOptions& options) {
  TIDINGS_ASSIGN_OR_RETURN(const auto url, pgstore::DatabaseUrl::Parse(options.url));
  std::optional<pgstore::BlobUrl> blob_url;
  if (!options.blob_url.empty()) {
    TIDINGS_ASSIGN_OR_RETURN(blob_url, pgstore::BlobUrl::Parse(options.blob_url));
  }
  auto store = pgstore::StartStore(url, std::move(blob_url), options);
  if (store.ok()) return store;
  return absl::Status(store.status().code(),
                      fmt::format("cannot use {}: {}", url.Describe(), MessageOf(store.status())));
}

std::string DescribePostgresUrl(const std::string& url) {
  const auto parsed = pgstore::DatabaseUrl::Parse(url);
  return parsed.ok() ? parsed->Describe() : "PostgreSQL";
}

}  // namespace tidings
