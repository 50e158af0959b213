#include "client/cli/handover.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "client/cli/errors.h"
#include "client/cli/terminal.h"

namespace tidings::cli {
namespace {

bool HasRoomWithin(int milliseconds) {
  pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
  return poll(&output, 1, milliseconds) > 0;
}

bool AwaitRoom(const Interruption& interruption) {
  return HasRoomWithin(0) || interruption.WaitFor(STDOUT_FILENO, POLLOUT);
}

// A pipe that has room at all takes PIPE_BUF bytes without blocking. Only a record that is longer
// is written in parts, and then to its end, since half of one would pass for a message.
absl::Status WriteWholeRecords(std::string_view records, const Interruption& interruption) {
  for (; records.size() > PIPE_BUF; records.remove_prefix(PIPE_BUF)) {
    TIDINGS_RETURN_IF_ERROR(Print(records.substr(0, PIPE_BUF)));
    if (AwaitRoom(interruption) || HasRoomWithin(1000)) continue;
    Note("Waiting for the reader to take the rest of a message. A second signal quits.");
    return Print(records.substr(PIPE_BUF));
  }
  return Print(records);
}

// Returns how many bytes it wrote before any interruption.
absl::StatusOr<std::size_t> WriteToReader(std::string_view text, std::span<const std::size_t> ends,
                                          const Interruption& interruption) {
  std::size_t written = 0;
  for (auto next = ends.begin(); next != ends.end() && AwaitRoom(interruption);) {
    next = std::upper_bound(next + 1, ends.end(), written + PIPE_BUF);
    TIDINGS_RETURN_IF_ERROR(
        WriteWholeRecords(text.substr(written, next[-1] - written), interruption));
    written = next[-1];
  }
  return written;
}

// Returns how many bytes are still in the pipe: none, unless it is interrupted.
absl::StatusOr<std::size_t> AwaitEmptyPipe(const Interruption& interruption) {
  // No event says that a pipe is empty, so look ever less often.
  constexpr long kLongestPauseNanoseconds = 50'000'000;
  timespec pause{.tv_nsec = 20'000};
  for (bool reader_left = false;;) {
    int unread = 0;
    if (ioctl(STDOUT_FILENO, FIONREAD, &unread) != 0 || unread == 0) return 0;
    if (reader_left) return OutputClosed();
    if (pause.tv_nsec == kLongestPauseNanoseconds && interruption.happened()) return unread;
    pollfd output{.fd = STDOUT_FILENO};
    reader_left = ppoll(&output, 1, &pause, nullptr) > 0;
    pause.tv_nsec = std::min(2 * pause.tv_nsec, kLongestPauseNanoseconds);
  }
}

// Returns how many bytes the reader has, if there is one.
absl::StatusOr<std::size_t> HandOverBytes(std::string_view text, std::span<const std::size_t> ends,
                                          const Interruption& interruption) {
  const mode_t type = OutputType();
  if (type != S_IFIFO && type != S_IFSOCK) {
    TIDINGS_RETURN_IF_ERROR(Print(text));
    return text.size();
  }
  TIDINGS_ASSIGN_OR_RETURN(const std::size_t written, WriteToReader(text, ends, interruption));
  if (type == S_IFSOCK) return written;
  TIDINGS_ASSIGN_OR_RETURN(const std::size_t unread, AwaitEmptyPipe(interruption));
  return written - std::min(written, unread);
}

}  // namespace

Handover HandOver(std::string_view text, std::span<const std::size_t> ends,
                  const Interruption& interruption) {
  const absl::StatusOr<std::size_t> bytes = HandOverBytes(text, ends, interruption);
  if (!bytes.ok()) return {.status = bytes.status()};
  const std::size_t records = std::ranges::upper_bound(ends, *bytes) - ends.begin();
  return {records, records == ends.size() ? absl::OkStatus() : interruption.status()};
}

}  // namespace tidings::cli
