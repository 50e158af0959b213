#include "tests/bench/drivers/load/connection.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <thread>

#include "tests/bench/drivers/load/clock.h"
#include "tests/bench/drivers/load/fail.h"

namespace tidings::bench {
namespace {

constexpr std::chrono::milliseconds kForever{-1};

// Each subscription has connections of its own.
std::size_t InitialInputBytes(const Options& options) {
  return options.subscriptions <= 100 ? 1 << 20 : 128 << 10;
}

int Dial(std::uint16_t port) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  while (true) {
    const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    const int enabled = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
    if (connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
      return descriptor;
    }
    close(descriptor);
    std::this_thread::sleep_for(kRetryInterval);
  }
}

}  // namespace

Connection::Connection(const Options& options)
    : descriptor_(Dial(options.port)), nap_(options.nap_us), input_(InitialInputBytes(options)) {}

Connection::~Connection() { close(descriptor_); }

void Connection::Flush() {
  for (std::string_view unsent = output_; !unsent.empty();) {
    const ssize_t sent = send(descriptor_, unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      unsent.remove_prefix(sent);
    } else if (errno == EAGAIN) {  // librabbitmq makes its socket non-blocking.
      Poll(POLLOUT, kForever);
    } else {
      Fail("send: {}", std::strerror(errno));
    }
  }
  output_.clear();
}

void Connection::Send(std::string_view bytes) {
  output_ += bytes;
  Flush();
}

bool Connection::AwaitInput(std::chrono::milliseconds patience) {
  if (HasBufferedInput()) return true;
  if (patience.count() != 0) std::this_thread::sleep_for(nap_);
  return Poll(POLLIN, patience);
}

std::string_view Connection::ReadLine() {
  while (true) {
    const std::size_t newline = std::string_view(input_.data() + begin_, end_ - begin_).find('\n');
    if (newline == 0) Fail("the server ended a line without a carriage return");
    if (newline != std::string_view::npos) return Read(newline - 1, kLineEnd.size());
    Fill();
  }
}

bool Connection::Poll(short events, std::chrono::milliseconds patience) const {
  pollfd request{.fd = descriptor_, .events = events};
  return poll(&request, 1, static_cast<int>(patience.count())) > 0;
}

void Connection::Fill() {
  if (begin_ > 0) std::memmove(input_.data(), input_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  if (end_ == input_.size()) input_.resize(2 * end_);

  const ssize_t received = recv(descriptor_, input_.data() + end_, input_.size() - end_, 0);
  if (received > 0) {
    end_ += received;
  } else if (received < 0 && errno == EAGAIN) {
    Poll(POLLIN, kForever);
  } else {
    Fail("the server closed the connection");
  }
}

std::uint64_t ParseCount(std::string_view text) {
  std::uint64_t count = 0;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return count;
}

}  // namespace tidings::bench
