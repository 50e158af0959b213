#include "tests/simulation/world/traffic.h"

#include "core/check.h"
#include "server/api/ack_codec.h"
#include "server/api/publish_codec.h"

namespace tidings::simulation {

Publication PublicationOf(const pubsub::PublishRequest& request) {
  return ScanPublishRequest(Bytes(request.SerializeAsString())).value().publication;
}

std::vector<Received> Unpack(const Delivery& delivery) {
  std::vector<Received> all;
  for (const SelectedRun& run : delivery.grant.runs) {
    const BatchIndex& index = *run.batch.index;
    for (Sequence sequence = run.range.begin; sequence < run.range.end; ++sequence) {
      Received& received =
          all.emplace_back(Received{{},
                                    index.first_message_id + (sequence - index.first),
                                    index.publish_time,
                                    run.failures,
                                    delivery.AckRunOf(run)});
      received.ack_id.range = {sequence, sequence + 1};
      const std::string_view bytes = run.batch.MessageAt(sequence);
      TIDINGS_CHECK(received.message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
    }
  }
  return all;
}

std::vector<AckRun> RunsOf(std::span<const AckRun> ack_ids) {
  constexpr SubscriptionId kAny{1};
  std::vector<std::string> texts;
  texts.reserve(ack_ids.size());
  AckRuns runs;
  for (const AckRun& id : ack_ids) {
    TIDINGS_CHECK(runs.Add(texts.emplace_back(AckIdsOf(kAny, id).front())).ok());
  }
  return runs.TakeFor(kAny).value();
}

}  // namespace tidings::simulation
