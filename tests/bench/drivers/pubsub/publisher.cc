#include "tests/bench/drivers/pubsub/publisher.h"

#include <thread>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/pubsub/protocol.h"
#include "tests/bench/drivers/pubsub/wire.h"

namespace tidings::bench::pubsub {

Publisher::Publisher(Run& run, const Features& features, const OrderingKeys& keys, Channel& channel,
                     EventLoop& loop)
    : run_(run),
      features_(features),
      keys_(keys),
      channel_(channel),
      loop_(loop),
      encoder_(run, features),
      key_in_flight_(keys.size()) {}

void Publisher::PublishWhileRoom() {
  if (run_.sent_all()) return;
  while (const std::uint64_t size = run_.NextBatchSize()) {
    if (!run_.HasRoom() || !NextKeyIsFree()) return;
    Publish(run_.Send(size, Clock::now()));
  }
  run_.StopSending();
}

void Publisher::PublishOnSchedule() {
  while (const std::uint64_t size = run_.NextBatchSize()) {
    const Instant due = run_.NextDue();
    std::this_thread::sleep_until(due);
    while (!NextKeyIsFree()) std::this_thread::sleep_for(std::chrono::microseconds(20));
    Publish(run_.Send(size, due));
  }
  run_.StopSending();
}

bool Publisher::NextKeyIsFree() const {
  return !features_.ordered() || !key_in_flight_[keys_.KeyOf(run_.sent())];
}

void Publisher::Publish(const Batch& batch) {
  std::string_view key_name;
  if (features_.ordered()) {
    const std::uint64_t key = keys_.KeyOf(batch.first);
    key_in_flight_[key] = true;
    key_name = keys_.NameOf(key);
  }
  channel_.Call(method::kPublish, encoder_.Encode(batch, key_name),
                [this, batch](grpc::ByteBuffer& response) { OnResponse(batch, response); });
}

void Publisher::OnResponse(const Batch& batch, grpc::ByteBuffer& response) {
  std::uint64_t ids = 0;
  ForEachField(loop_.Flatten(response), [&](int field, std::string_view id) {
    if (field == PublishResponse::kMessageIds && !id.empty()) ++ids;
  });
  if (ids != batch.size) Fail("a Publish of {} messages returned {} ids", batch.size, ids);
  if (features_.ordered()) key_in_flight_[keys_.KeyOf(batch.first)] = false;
  run_.Confirm(batch.size);
}

}  // namespace tidings::bench::pubsub
