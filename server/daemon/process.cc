#include "server/daemon/process.h"

#include <google/protobuf/stubs/logging.h>
#include <malloc.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <condition_variable>
#include <csignal>
#include <ctime>

#include "core/status.h"

namespace tidings {

void SetUpProcess(const std::string& log_level) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("tidingsd"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(log_level));
  // Protobuf logs each malformed request, and the client is told already.
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel level, const char*, int, const std::string& text) {
        spdlog::log(level == google::protobuf::LOGLEVEL_FATAL ? spdlog::level::critical
                                                              : spdlog::level::debug,
                    "Protobuf: {}", Quoted(text));
      });

  // Large buffers come and go all the time, and fresh pages from the kernel are dear. So freed
  // memory is kept until the process is idle, in one arena, where any thread can use it again.
  // NOLINTBEGIN(concurrency-mt-unsafe): no threads yet.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_ARENA_MAX, 1);
  // NOLINTEND(concurrency-mt-unsafe)

  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  std::ignore = std::signal(SIGPIPE, SIG_IGN);  // A closed log pipe must not stop the broker.
}

std::jthread TrimMemoryWhenIdle() {
  return std::jthread([](const std::stop_token& stop) {
    constexpr std::clock_t kIdleCpuPerSecond = CLOCKS_PER_SEC / 50;
    constexpr std::clock_t kCpuBetweenTrims = CLOCKS_PER_SEC / 200;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    std::clock_t at_last_look = 0;
    std::clock_t at_last_trim = 0;
    while (!stopped.wait_for(lock, stop, std::chrono::seconds(1),
                             [&] { return stop.stop_requested(); })) {
      const std::clock_t cpu = std::clock();
      if (cpu - at_last_look < kIdleCpuPerSecond && cpu - at_last_trim > kCpuBetweenTrims) {
        malloc_trim(0);
        at_last_trim = std::clock();
      }
      at_last_look = cpu;
    }
  });
}

}  // namespace tidings
