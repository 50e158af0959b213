#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <random>

#include "client/cli/commands.h"
#include "client/cli/errors.h"
#include "client/cli/input.h"
#include "client/cli/invocation.h"
#include "client/cli/temporary.h"
#include "client/cli/terminal.h"
#include "client/cli/views.h"

namespace tidings::cli {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::int64_t kMaxBenchMessages = 1'000'000'000;
constexpr std::int64_t kLatencySamples = 200;

struct BenchResult {
  Seconds publishing{};
  Seconds end_to_end{};
  std::vector<Seconds> latencies;  // Sorted.
};

// Sends numbered messages through a topic and its subscription, both called `name`.
class Bench {
 public:
  Bench(const Client& client, const std::string& name, std::int64_t count, std::size_t size,
        Interruption& interruption)
      : count_(count),
        size_(size),
        interruption_(interruption),
        noise_(size + kNoiseOffsets, '\0'),
        seen_(count + kLatencySamples),
        publisher_(client.MakePublisher(name, {.stop_at_first_failure = true})),
        subscriber_(client.MakeSubscriber(name, {.max_outstanding_messages = 20'000,
                                                 .reconnect_timeout = std::chrono::seconds{10}})) {
    std::ranges::generate(noise_, std::minstd_rand(std::random_device()()));
  }

  absl::StatusOr<BenchResult> Run() {
    absl::Status received;
    std::thread receiver([&] {
      received = subscriber_.ReceiveBatches(interruption_.token(),
                                            [this](std::span<Delivery> batch) { Count(batch); });
      interruption_.Trigger();
    });
    absl::StatusOr<BenchResult> result = Measure();
    interruption_.Trigger();
    receiver.join();
    TIDINGS_RETURN_IF_ERROR(received);
    return result;
  }

 private:
  static constexpr std::size_t kNoiseOffsets = 1 << 20;

  absl::StatusOr<BenchResult> Measure() {
    const Progress progress([this] {
      const std::lock_guard lock(mutex_);
      return fmt::format("Received {} of {}", FormatCount(std::min(arrived_, count_)),
                         FormatCount(count_));
    });
    BenchResult result;
    const auto start = std::chrono::steady_clock::now();
    TIDINGS_RETURN_IF_ERROR(Send(0, count_));
    result.publishing = std::chrono::steady_clock::now() - start;
    TIDINGS_ASSIGN_OR_RETURN(const auto end, AwaitArrivals(count_));
    result.end_to_end = end - start;

    for (std::int64_t number = count_; number < count_ + kLatencySamples; ++number) {
      const auto sent = std::chrono::steady_clock::now();
      TIDINGS_RETURN_IF_ERROR(Send(number, number + 1));
      TIDINGS_ASSIGN_OR_RETURN(const auto arrival, AwaitArrivals(number + 1));
      result.latencies.emplace_back(arrival - sent);
    }
    std::ranges::sort(result.latencies);
    return result;
  }

  absl::Status Send(std::int64_t first, std::int64_t end) {
    Message message;
    for (std::int64_t number = first; number < end && !interruption_.happened(); ++number) {
      // Copies of one payload would compress, and flatter the disk.
      message.data.assign(noise_, number * size_ % kNoiseOffsets, size_);
      std::memcpy(message.data.data(), &number, sizeof number);
      const PublishFuture sent = publisher_.Publish(message);
      if (sent.ready() && !sent.get().ok()) break;
    }
    return publisher_.Flush();
  }

  void Count(std::span<Delivery> batch) {
    const std::lock_guard lock(mutex_);
    for (const Delivery& delivery : batch) {
      std::uint64_t number = 0;
      if (delivery.message().data().size() != size_) continue;
      std::memcpy(&number, delivery.message().data().data(), sizeof number);
      if (number >= seen_.size() || seen_[number]) continue;
      seen_[number] = true;
      ++arrived_;
    }
    last_arrival_ = std::chrono::steady_clock::now();
    AckAll(batch);
    arrival_.notify_one();
  }

  // Returns when the last one came.
  absl::StatusOr<std::chrono::steady_clock::time_point> AwaitArrivals(std::int64_t count) {
    std::unique_lock lock(mutex_);
    if (!arrival_.wait(lock, interruption_.token(), [&] { return arrived_ >= count; })) {
      return Interrupted();
    }
    return last_arrival_;
  }

  const std::int64_t count_;
  const std::size_t size_;
  Interruption& interruption_;
  std::string noise_;

  std::mutex mutex_;  // For the next four.
  std::condition_variable_any arrival_;
  std::vector<bool> seen_;  // A message that comes twice counts once.
  std::int64_t arrived_ = 0;
  std::chrono::steady_clock::time_point last_arrival_;

  Publisher publisher_;
  Subscriber subscriber_;
};

absl::Status ReportBench(const Invocation& call, std::int64_t count, std::int64_t size,
                         const BenchResult& result) {
  const auto rate = [&](Seconds time) { return static_cast<double>(count) / time.count(); };
  const auto percentile_ms = [&](std::size_t percent) {
    return 1000 * result.latencies[result.latencies.size() * percent / 100 - 1].count();
  };
  if (call.json()) {
    return call.Report("", JsonObject()
                               .Number("messages", count)
                               .Number("messageBytes", size)
                               .Decimal("publishedPerSecond", rate(result.publishing))
                               .Decimal("receivedPerSecond", rate(result.end_to_end))
                               .Decimal("latencyP50Ms", percentile_ms(50))
                               .Decimal("latencyP99Ms", percentile_ms(99)));
  }
  const auto throughput = [&](Seconds time) {
    return fmt::format("{} messages/s, {}/s", FormatCount(std::llround(rate(time))),
                       FormatBytes(std::llround(rate(time) * static_cast<double>(size))));
  };
  return Print(RenderDetails(
      {{"Messages", fmt::format("{} of {}", FormatCount(count), FormatBytes(size))},
       {"Published", throughput(result.publishing)},
       {"Received", throughput(result.end_to_end)},
       {"Latency", fmt::format("p50 {:.2f} ms, p99 {:.2f} ms, for {} messages sent one at a time",
                               percentile_ms(50), percentile_ms(99), kLatencySamples)}}));
}

absl::Status RunBench(const Invocation& call) {
  constexpr std::int64_t kDefaultTotalBytes = 200'000'000;
  const std::int64_t size = call.CountOf("size").value_or(100);
  if (size < 8 || std::cmp_greater(size, kMaxMessageBytes)) {
    return Invalid("--size is {}; use 8 to {}", size, kMaxMessageBytes);
  }
  const std::int64_t count =
      call.CountOf("count").value_or(std::min<std::int64_t>(1'000'000, kDefaultTotalBytes / size));
  if (count > kMaxBenchMessages)
    return Invalid("--count is {}; use at most {}", count, kMaxBenchMessages);

  Interruption interruption({});
  const std::string name = TemporaryName("bench");
  return WithTemporaryTopic(call.admin(), name, [&] {
    return WithTemporarySubscription(call.admin(), {.name = name, .topic = name}, [&] {
      TIDINGS_ASSIGN_OR_RETURN(const BenchResult result,
                               Bench(call.client(), name, count, size, interruption).Run());
      return ReportBench(call, count, size, result);
    });
  });
}

}  // namespace

Command BenchCommand() {
  return {.name = "bench",
          .summary = "Measure the broker's throughput and latency from here.",
          .details =
              "It publishes and receives at full speed, on a topic of its own that it deletes "
              "afterwards. That loads the broker for everyone.",
          .flags = {{"count", Takes::kCount, "N",
                     "How many messages. Default: a million, or 200 MB if that is less."},
                    {"size", Takes::kCount, "BYTES", "Of each message. Default: 100."}},
          .examples = {"tidings bench", "tidings bench --size 1024 --count 500000 --json"},
          .run = RunBench};
}

}  // namespace tidings::cli
