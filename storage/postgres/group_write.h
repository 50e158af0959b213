#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "storage/postgres/bucket.h"
#include "storage/postgres/link.h"
#include "storage/postgres/net_change.h"

namespace tidings::pgstore {

// What a handle believes of its partition's row. A write succeeds only if that is so.
struct Fence {
  static constexpr std::int64_t kAbsent = 0;
  static constexpr std::int64_t kRefused = -1;

  std::int64_t epoch = kAbsent;
  std::int64_t writes = 0;
};

// One transaction, with the commits of many partitions. Not thread-safe.
class GroupWrite {
 public:
  struct Part {
    NetChange change;
    Fence* fence = nullptr;  // Apply() brings it up to date.
    absl::Status outcome;
    bool concerns_followers = false;
  };

  // `bucket` may be null.
  GroupWrite(Database& database, Link& link, Bucket* bucket)
      : database_(database), link_(link), bucket_(bucket) {}

  std::map<PartitionId, Part>& parts() { return parts_; }

  // Sends large records ahead, to an object or to pieces. It takes no lock and reads no fence, so
  // it may run beside the group before.
  void Stage();

  // Whether it may have filled a shelf, or left something to free.
  bool needs_tidying() const;

  // Commits, and gives each part its outcome. Returns by how many bytes the logs have grown.
  std::int64_t Apply();

 private:
  bool StageInObject(const std::vector<NetChange::Record*>& records, std::size_t bytes);
  absl::Status StageInPieces(const std::vector<NetChange::Record*>& records);
  postgres::Parameters Encode();
  absl::StatusOr<postgres::Rows> Send();

  Database& database_;
  Link& link_;
  Bucket* const bucket_;
  std::map<PartitionId, Part> parts_;
  absl::Status staged_;
  std::int64_t object_ = 0;
  std::int64_t shelf_ = 0;
};

absl::Status Lapsed();

}  // namespace tidings::pgstore
