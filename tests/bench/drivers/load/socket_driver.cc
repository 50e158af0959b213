#include "tests/bench/drivers/load/socket_driver.h"

#include <thread>
#include <vector>

namespace tidings::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kFlushBytes = 64 << 10;

void PublishOnSchedule(Run& run, SocketPublisher& publisher) {
  while (const std::uint64_t size = run.NextBatchSize()) {
    const Instant due = run.NextDue();
    std::this_thread::sleep_until(due);
    publisher.Queue(run.Send(size, due));
    publisher.Flush();
    run.Confirm(publisher.AwaitConfirms(0ms));
  }
}

void PublishFlatOut(Run& run, SocketPublisher& publisher) {
  std::uint64_t queued_bytes = 0;
  while (const std::uint64_t size = run.NextBatchSize()) {
    const bool has_room = run.HasRoom();
    if (has_room) {
      publisher.Queue(run.Send(size, Clock::now()));
      queued_bytes += size * run.options().payload_bytes;
    }
    if (!has_room || queued_bytes >= kFlushBytes) {
      publisher.Flush();
      queued_bytes = 0;
    }
    if (!has_room) run.Confirm(publisher.AwaitConfirms(1ms));
  }
  publisher.Flush();
}

void PublishAll(Run& run, SocketPublisher& publisher) {
  if (run.options().open_loop()) {
    PublishOnSchedule(run, publisher);
  } else {
    PublishFlatOut(run, publisher);
  }
  run.StopSending();
  while (!run.ConfirmedAll()) run.Confirm(publisher.AwaitConfirms(1ms));
}

}  // namespace

void DriveSockets(Run& run, SocketPublisher& publisher, const ConsumerFactory& make_consumer) {
  std::vector<std::unique_ptr<SocketConsumer>> consumers(
      run.options().consumes ? run.options().subscriptions : 0);
  for (std::uint64_t i = 0; i < consumers.size(); ++i) consumers[i] = make_consumer(i);

  run.Start();
  std::vector<std::thread> threads;
  threads.reserve(consumers.size());
  for (const auto& consumer : consumers) {
    threads.emplace_back(&SocketConsumer::ConsumeAll, consumer.get());
  }
  if (run.options().publishes) PublishAll(run, publisher);
  for (std::thread& thread : threads) thread.join();
  run.Finish();
}

}  // namespace tidings::bench
