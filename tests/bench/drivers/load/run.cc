#include "tests/bench/drivers/load/run.h"

#include <malloc.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <utility>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/load/result.h"

namespace tidings::bench {
namespace {

Seconds ProcessCpuTime() { return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC); }

void TuneProcess() {
  // Reuse big buffers: page faults are dear in a virtual machine.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  // Wake on time: the default slack of 50 us would count as latency.
  prctl(PR_SET_TIMERSLACK, 1);
}

// Meanwhile the harness reads the server's counters, which so leave out the setting up.
void AwaitGo() {
  std::puts("ready");
  std::fflush(stdout);
  while (std::getchar() != EOF) {
  }
}

}  // namespace

Run::Run(Options options) : options_(std::move(options)), payloads_(options_) {
  TuneProcess();
  for (std::uint64_t i = 0; i < options_.subscriptions; ++i) tallies_.emplace_back(options_);
  if (!options_.publishes) {
    sent_ = options_.count;
    confirmed_ = options_.count;
    sent_all_ = true;
  }
  std::thread(&Run::FailAtTimeout, this).detach();
}

void Run::Start() {
  if (options_.awaits_go) AwaitGo();
  cpu_at_start_ = ProcessCpuTime();
  started_at_ = Clock::now();
}

std::uint64_t Run::NextBatchSize() const {
  const Instant send_at = options_.open_loop() ? NextDue() : Clock::now();
  if (send_at - started_at_ >= Seconds(options_.seconds)) return 0;
  return std::min(options_.batch, options_.count - sent_);
}

Instant Run::NextDue() const {
  const Seconds offset(static_cast<double>(sent_) / options_.rate);
  return started_at_ + std::chrono::round<Clock::duration>(offset);
}

bool Run::HasRoom() const {
  const std::uint64_t sent_after = sent_ + options_.batch;
  if (sent_after - confirmed_ > options_.requests_in_flight * options_.batch) return false;
  return !options_.consumes || sent_after <= LeastReceived() + options_.max_lag;
}

void Run::Finish() const {
  const Instant finished_at = Clock::now();
  Result result{.published = sent_, .cpu = ProcessCpuTime() - cpu_at_start_};
  if (result.published == 0) Fail("nothing was published");
  if (options_.consumes && !EveryoneReceivedAll()) Fail("messages are missing");

  result.messages = result.published * (options_.consumes ? tallies_.size() : 1);
  result.first_delivery = Instant::max();
  for (const Tally& tally : tallies_) {
    result.duplicates += tally.duplicates();
    result.first_delivery = std::min(result.first_delivery, tally.first_delivery());
    std::ranges::copy(tally.latencies(), std::back_inserter(result.latencies));
  }
  result.elapsed = finished_at - (options_.publishes ? started_at_ : result.first_delivery);
  Print(std::move(result));
  std::_Exit(EXIT_SUCCESS);  // The watchdog and open streams still refer to this run.
}

std::uint64_t Run::LeastReceived() const {
  return std::ranges::min_element(tallies_, {}, &Tally::received)->received();
}

void Run::FailAtTimeout() const {
  std::this_thread::sleep_for(Seconds(options_.timeout_seconds));
  Fail("timed out: sent {}, confirmed {}, slowest subscription received {}", sent_.load(),
       confirmed_.load(), LeastReceived());
}

}  // namespace tidings::bench
