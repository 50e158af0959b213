#include "client/cli/interruption.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <limits>

#include "client/cli/errors.h"

namespace tidings::cli {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::array kStopSignals{SIGINT, SIGTERM, SIGHUP};

// Wakes the watcher. It is never closed, as a handler may still be running on another thread.
int WakeFd() {
  static const int kFd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  return kFd;
}

void OnStopSignal(int /*signal*/) {
  // A closing terminal, or timeout(1), sends two at once, and those must not cut the cleaning
  // short.
  static constinit std::atomic<SteadyClock::time_point> first_signal{};
  SteadyClock::time_point first{};
  const SteadyClock::time_point now = SteadyClock::now();
  if (!first_signal.compare_exchange_strong(first, now) && now - first >= std::chrono::seconds{1}) {
    _exit(kInterruptedExitCode);
  }
  const int saved = errno;
  eventfd_write(WakeFd(), 1);
  errno = saved;
}

void HandleStopSignals() {
  for (const int signal : kStopSignals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = OnStopSignal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

// Waits until one of `fds` has an event, and returns false if `timeout` passes first.
bool PollBoth(std::array<pollfd, 2>& fds, std::optional<std::chrono::milliseconds> timeout) {
  const SteadyClock::time_point start = SteadyClock::now();
  while (true) {
    std::int64_t left = -1;
    if (timeout) {
      left = std::chrono::ceil<std::chrono::milliseconds>(start + *timeout - SteadyClock::now())
                 .count();
      if (left <= 0) return false;
    }
    left = std::min<std::int64_t>(left, std::numeric_limits<int>::max());
    if (poll(fds.data(), fds.size(), static_cast<int>(left)) > 0) return true;
  }
}

}  // namespace

Interruption::Interruption(Options options) : stopped_fd_(eventfd(0, EFD_CLOEXEC)) {
  WakeFd();  // A handler cannot make it.
  HandleStopSignals();
  watcher_ = std::thread([this, options] { Watch(options); });
}

Interruption::~Interruption() {
  eventfd_write(WakeFd(), 1);
  watcher_.join();
  close(stopped_fd_);
}

void Interruption::Watch(const Options& options) {
  // With no events asked for, poll() reports only that the reader has gone.
  std::array<pollfd, 2> fds{{{.fd = WakeFd(), .events = POLLIN},
                             {.fd = options.when_output_closes ? STDOUT_FILENO : -1}}};
  if (!PollBoth(fds, options.timeout)) {
    cause_ = Cause::kTimeout;
  } else if (fds[0].revents == 0) {
    cause_ = Cause::kOutputClosed;
  }
  Trigger();
}

void Interruption::Trigger() {
  source_.request_stop();
  eventfd_write(stopped_fd_, 1);
}

absl::Status Interruption::status() const {
  if (!happened()) return absl::OkStatus();
  if (cause_ == Cause::kTimeout) return absl::DeadlineExceededError("time ran out");
  return cause_ == Cause::kOutputClosed ? OutputClosed() : Interrupted();
}

absl::Status Interruption::StatusOfEndlessCommand() const {
  return cause_ == Cause::kOutputClosed ? OutputClosed() : absl::OkStatus();
}

bool Interruption::WaitFor(int fd, short events) const {
  std::array<pollfd, 2> fds{{{.fd = stopped_fd_, .events = POLLIN}, {.fd = fd, .events = events}}};
  PollBoth(fds, std::nullopt);
  return fds[0].revents == 0;
}

bool Interruption::Sleep(std::chrono::milliseconds duration) const {
  std::array<pollfd, 2> fds{{{.fd = stopped_fd_, .events = POLLIN}, {.fd = -1}}};
  return !PollBoth(fds, duration) && !happened();
}

}  // namespace tidings::cli
