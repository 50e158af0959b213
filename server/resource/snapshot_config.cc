#include "server/resource/snapshot_config.h"

#include <array>
#include <string_view>

#include "core/status.h"
#include "server/resource/labels.h"
#include "server/resource/update_mask.h"

namespace tidings {

absl::Status CheckSnapshotMask(const google::protobuf::FieldMask& mask) {
  static constexpr auto kUpdatable = std::to_array<std::string_view>({"labels"});
  return CheckMask(mask, *pubsub::Snapshot::descriptor(), kUpdatable);
}

absl::StatusOr<pubsub::Snapshot> UpdatedSnapshot(pubsub::Snapshot current,
                                                 const pubsub::Snapshot& patch,
                                                 const google::protobuf::FieldMask& mask) {
  TIDINGS_RETURN_IF_ERROR(CheckSnapshotMask(mask));
  ApplyMask(mask, patch, current);
  TIDINGS_RETURN_IF_ERROR(CheckLabels(ResourceKind::kSnapshot, current.labels()));
  return current;
}

}  // namespace tidings
