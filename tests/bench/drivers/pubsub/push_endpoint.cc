#include "tests/bench/drivers/pubsub/push_endpoint.h"

#include <absl/strings/escaping.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "tests/bench/drivers/load/connection.h"

namespace tidings::bench::pubsub {
namespace {

constexpr std::string_view kEndOfHead = "\r\n\r\n";
constexpr std::string_view kNoContent = "HTTP/1.1 204 No Content\r\n\r\n";

// What lies between `opening` and the next `closing`.
std::string_view Between(std::string_view text, std::string_view opening, char closing) {
  const std::size_t start = text.find(opening);
  if (start == std::string_view::npos) Fail("a push lacks {}", opening);
  text.remove_prefix(start + opening.size());
  return text.substr(0, text.find(closing));
}

}  // namespace

PushEndpoint::PushEndpoint(Run& run, const OrderingKeys& keys)
    : run_(run),
      ordered_(keys.size() > 0),
      order_(keys),
      listener_(socket(AF_INET, SOCK_STREAM, 0)),
      epoll_(epoll_create1(0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    Fail("cannot listen for pushes");
  }
  url_ = fmt::format("http://127.0.0.1:{}/push", ntohs(address.sin_port));
  Watch(listener_);
  std::thread(&PushEndpoint::Serve, this).detach();
}

void PushEndpoint::Serve() {
  std::array<epoll_event, 256> events{};
  while (true) {
    const int ready = epoll_wait(epoll_, events.data(), events.size(), -1);
    for (int i = 0; i < ready; ++i) {
      const int socket = events[i].data.fd;
      socket == listener_ ? Watch(accept(listener_, nullptr, nullptr)) : ReadFrom(socket);
    }
  }
}

void PushEndpoint::Watch(int socket) const {
  epoll_event event{.events = EPOLLIN, .data = {.fd = socket}};
  if (epoll_ctl(epoll_, EPOLL_CTL_ADD, socket, &event) != 0) Fail("cannot take a push connection");
}

void PushEndpoint::ReadFrom(int socket) {
  std::array<char, 64 << 10> buffer;
  const ssize_t size = read(socket, buffer.data(), buffer.size());
  if (size <= 0) {
    unfinished_requests_.erase(socket);
    close(socket);
    return;
  }
  std::string& input = unfinished_requests_[socket].append(buffer.data(), size);
  if (Answer(socket, input)) input.clear();
}

bool PushEndpoint::Answer(int socket, std::string_view input) {
  const std::size_t head_size = input.find(kEndOfHead);
  if (head_size == std::string_view::npos) return false;
  const std::string_view body = input.substr(head_size + kEndOfHead.size());
  if (body.size() < ParseCount(Between(input.substr(0, head_size), "Content-Length: ", '\r')))
    return false;
  Receive(body);
  send(socket, kNoContent.data(), kNoContent.size(), MSG_NOSIGNAL);
  return true;
}

void PushEndpoint::Receive(std::string_view body) {
  base64_ = Between(body, R"("data":")", '"');
  if (base64_.find('\\') != std::string::npos) std::erase(base64_, '\\');  // The emulator's "\/".
  if (!absl::Base64Unescape(base64_, &payload_)) Fail("a push is not base64");
  const std::optional<std::uint64_t> sequence = run_.Receive(run_.tally(0), payload_);
  if (sequence && ordered_) order_.Receive(*sequence, Between(body, R"("orderingKey":")", '"'));
}

}  // namespace tidings::bench::pubsub
