#pragma once

#include <absl/status/status.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <stop_token>
#include <thread>

namespace tidings::cli {

// Once one is made, SIGINT, SIGTERM and SIGHUP ask the command to stop, so that it can clean up. A
// further signal, a second or more later, ends the process. A process makes at most one.
class Interruption {
 public:
  struct Options {
    bool when_output_closes = false;
    std::optional<std::chrono::milliseconds> timeout;
  };

  explicit Interruption(Options options);
  ~Interruption();

  // Does what a signal would. Thread-safe.
  void Trigger();

  std::stop_token token() const { return source_.get_token(); }
  bool happened() const { return source_.stop_requested(); }

  // Interrupted(), OutputClosed() or DEADLINE_EXCEEDED once it has happened, and OK before.
  absl::Status status() const;

  // The same for a command that runs until it is told to stop, to which only a closed output is an
  // error.
  absl::Status StatusOfEndlessCommand() const;

  // Wait until `fd` has one of poll()'s `events` or an error, or for `duration`. They return false
  // if the interruption came first.
  bool WaitFor(int fd, short events) const;
  bool Sleep(std::chrono::milliseconds duration) const;

 private:
  enum class Cause { kSignal, kOutputClosed, kTimeout };

  void Watch(const Options& options);

  std::stop_source source_;
  std::atomic<Cause> cause_ = Cause::kSignal;
  int stopped_fd_;  // Readable once a stop is requested.
  std::thread watcher_;
};

}  // namespace tidings::cli
