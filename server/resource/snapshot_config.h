// The rules for updating a snapshot. Only its labels can change.
#pragma once

#include <absl/status/statusor.h>

#include "server/resource/pubsub.h"

namespace tidings {

// The part of an update's checks that comes before looking the snapshot up.
absl::Status CheckSnapshotMask(const google::protobuf::FieldMask& mask);

// `current` with the masked fields of `patch`, checked.
absl::StatusOr<pubsub::Snapshot> UpdatedSnapshot(pubsub::Snapshot current,
                                                 const pubsub::Snapshot& patch,
                                                 const google::protobuf::FieldMask& mask);

}  // namespace tidings
