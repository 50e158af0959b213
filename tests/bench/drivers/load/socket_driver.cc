#include "tests/bench/drivers/load/socket_driver.h"

#include <pthread.h>

#include <csignal>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include "tests/bench/drivers/load/fail.h"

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

// Runs a consumer on a thread of its own.
class ConsumerThread {
 public:
  explicit ConsumerThread(SocketConsumer& consumer) {
    std::signal(SIGUSR1, [](int) {});
    std::packaged_task<void()> task([&consumer] { consumer.ConsumeAll(); });
    done_ = task.get_future();
    thread_ = std::thread(std::move(task));
  }

  // Ends its wait for input. A signal interrupts poll(), and leaves reads and writes to go on.
  void Wake() { pthread_kill(thread_.native_handle(), SIGUSR1); }

  void Join() {
    while (done_.wait_for(kRetryInterval) != std::future_status::ready) Wake();
    thread_.join();
  }

 private:
  std::future<void> done_;
  std::thread thread_;
};

}  // namespace

void DriveSockets(Run& run, SocketPublisher& publisher, const ConsumerFactory& make_consumer) {
  if (run.options().topics > 1 && !run.options().publishes) Fail("a drain takes one topic");
  std::vector<std::unique_ptr<SocketConsumer>> consumers(
      run.options().consumes ? run.options().subscriptions : 0);
  for (std::uint64_t i = 0; i < consumers.size(); ++i) consumers[i] = make_consumer(i);

  if (!run.options().publishes) run.Start();
  std::vector<ConsumerThread> threads;
  threads.reserve(consumers.size());
  for (const auto& consumer : consumers) threads.emplace_back(*consumer);
  if (run.options().publishes) {
    std::this_thread::sleep_for(100ms + consumers.size() * 1ms);  // For them to begin reading.
    run.Start();
    PublishAll(run, publisher);
  }
  for (ConsumerThread& thread : threads) thread.Wake();
  for (ConsumerThread& thread : threads) thread.Join();
  run.Finish();
}

}  // namespace tidings::bench
