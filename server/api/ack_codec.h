// Ack ids on the wire: from requests into runs, and from refusals back into errors.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/topic/consumer.h"

namespace tidings {

// Gathers the ack ids of a request into runs.
class AckRuns {
 public:
  // `id` must outlive the next call.
  absl::Status Add(std::string_view id);

  bool empty() const { return runs_.empty(); }

  // Gives the runs in order of sequence, if all the ids are of `subscription`.
  absl::StatusOr<std::vector<AckRun>> TakeFor(SubscriptionId subscription);

 private:
  AckIdReader reader_;
  std::vector<AckRun> runs_;
  SubscriptionId subscription_{};
  bool mixed_ = false;
};

// An AcknowledgeRequest or a ModifyAckDeadlineRequest. It views the request's bytes.
struct ScannedAcks {
  std::string_view subscription;  // Not checked.
  AckRuns runs;
  std::optional<Duration> deadline;
};

absl::StatusOr<ScannedAcks> ScanAcknowledgeRequest(std::string_view request);
absl::StatusOr<ScannedAcks> ScanModifyAckDeadlineRequest(std::string_view request);

// Checks the deadline of a single lease, found in `field`.
absl::StatusOr<Duration> ParseLeaseDeadline(std::int32_t seconds, std::string_view field);

std::vector<std::string> AckIdsOf(SubscriptionId subscription, const AckRun& run);

// OK if there are no refusals. Otherwise the error from which clients learn each id's fate.
absl::Status StatusOfRefusals(SubscriptionId subscription, std::span<const Refusal> refusals);

}  // namespace tidings
