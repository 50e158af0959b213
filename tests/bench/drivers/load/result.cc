#include "tests/bench/drivers/load/result.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

namespace tidings::bench {
namespace {

double QuantileMs(const std::vector<Clock::duration>& sorted, double quantile) {
  const auto rank = static_cast<std::size_t>(quantile * static_cast<double>(sorted.size() - 1));
  return std::chrono::duration<double, std::milli>(sorted[rank]).count();
}

}  // namespace

void Print(Result result) {
  const auto messages = static_cast<double>(result.messages);
  fmt::print(R"({{"published":{},"messages":{},"duplicates":{},"seconds":{:.4f},"msg_s":{:.1f},)"
             R"("client_us":{:.3f},"first_delivery_ns":{})",
             result.published, result.messages, result.duplicates, result.elapsed.count(),
             messages / result.elapsed.count(),
             std::chrono::duration<double, std::micro>(result.cpu).count() / messages,
             std::chrono::nanoseconds(result.first_delivery.time_since_epoch()).count());
  if (!result.latencies.empty()) {
    std::ranges::sort(result.latencies);
    fmt::print(R"(,"p50_ms":{:.3f},"p99_ms":{:.3f},"p999_ms":{:.3f})",
               QuantileMs(result.latencies, 0.5), QuantileMs(result.latencies, 0.99),
               QuantileMs(result.latencies, 0.999));
  }
  fmt::print("}}\n");
  std::fflush(stdout);
}

}  // namespace tidings::bench
