#pragma once

#include <grpcpp/support/slice.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/drivers/load/run.h"
#include "tests/bench/drivers/pubsub/features.h"
#include "tests/bench/drivers/pubsub/records.h"

namespace tidings::bench::pubsub {

// Writes PublishRequests straight into the buffers that gRPC sends. Immutable.
class PublishEncoder {
 public:
  PublishEncoder(const Run& run, const Features& features);

  // An empty `ordering_key` is left out.
  grpc::Slice Encode(const Batch& batch, std::string_view ordering_key) const;

 private:
  // Returns where `value` starts in attributes_.
  std::size_t AddAttribute(std::string_view key, std::string_view value);
  // Overwrites the values that differ between messages, in a copy of attributes_.
  void Personalize(std::uint64_t sequence, char* attributes) const;

  const Run& run_;
  const Features& features_;
  const Records records_;
  std::vector<std::string> topic_fields_;
  std::string attributes_;
  std::vector<std::string> shard_values_;
  std::size_t shard_value_at_ = 0;
  std::size_t dedup_id_at_ = 0;
};

}  // namespace tidings::bench::pubsub
