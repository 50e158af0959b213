#include "net/curl_loop.h"

#include <sys/epoll.h>

#include <array>

#include "core/check.h"

namespace tidings::net {
namespace {

constexpr int kEventsPerRun = 256;

int CurlEventsOf(std::uint32_t events) {
  // An error shows when libcurl reads or writes, after any answer that came before it.
  const bool broken = (events & (EPOLLERR | EPOLLHUP)) != 0;
  return (broken || (events & EPOLLIN) != 0 ? CURL_CSELECT_IN : 0) |
         (broken || (events & EPOLLOUT) != 0 ? CURL_CSELECT_OUT : 0);
}

}  // namespace

CurlLoop::CurlLoop(std::shared_ptr<AsioStrand> strand, long max_connections,
                   Callback<CURL*, CURLcode> finished)
    : strand_(std::move(strand)),
      max_connections_(max_connections),
      finished_(std::move(finished)),
      epoll_(strand_->executor(), epoll_create1(EPOLL_CLOEXEC)),
      timer_(strand_->MakeTimer([this] { Run(); })),
      multi_(nullptr, curl_multi_cleanup) {}

void CurlLoop::Add(CURL* handle) {
  if (!multi_) {
    multi_.reset(curl_multi_init());
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, &WatchSocket);
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, max_connections_);
    curl_multi_setopt(multi_.get(), CURLMOPT_MAX_TOTAL_CONNECTIONS, max_connections_);
  }
  TIDINGS_CHECK(curl_multi_add_handle(multi_.get(), handle) == CURLM_OK);
  if (std::exchange(run_is_posted_, true)) return;
  strand_->Post(lifetime_.Guard([this] {
    run_is_posted_ = false;
    Run();
  }));
}

void CurlLoop::Remove(CURL* handle) { curl_multi_remove_handle(multi_.get(), handle); }

// If the kernel refuses to watch a socket, its request times out.
int CurlLoop::WatchSocket(CURL*, curl_socket_t socket, int what, void* self, void*) {
  const int epoll = static_cast<CurlLoop*>(self)->epoll_.native_handle();
  epoll_event event{.data = {.fd = socket}};
  if ((what & CURL_POLL_IN) != 0) event.events |= EPOLLIN;
  if ((what & CURL_POLL_OUT) != 0) event.events |= EPOLLOUT;
  if (event.events == 0) {
    epoll_ctl(epoll, EPOLL_CTL_DEL, socket, nullptr);
  } else if (epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event) != 0) {
    epoll_ctl(epoll, EPOLL_CTL_MOD, socket, &event);
  }
  return 0;
}

void CurlLoop::Run() {
  if (!multi_) return;
  Act(CURL_SOCKET_TIMEOUT, 0);  // Starts the handles that are new, too.
  std::array<epoll_event, kEventsPerRun> events;
  const int ready = epoll_wait(epoll_.native_handle(), events.data(), kEventsPerRun, 0);
  for (int i = 0; i < ready; ++i) Act(events[i].data.fd, CurlEventsOf(events[i].events));

  long wait_ms = -1;
  curl_multi_timeout(multi_.get(), &wait_ms);
  if (wait_ms >= 0) {
    timer_->FireBy(std::chrono::ceil<Duration>(std::chrono::steady_clock::now()) +
                   std::chrono::milliseconds(wait_ms));
  }
  AwaitSockets();
}

void CurlLoop::Act(curl_socket_t socket, int events) {
  int count = 0;
  curl_multi_socket_action(multi_.get(), socket, events, &count);
  while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
    const CURLMsg ended = *message;  // Removing its handle frees it.
    Remove(ended.easy_handle);
    finished_(ended.easy_handle, ended.data.result);
  }
}

void CurlLoop::AwaitSockets() {
  if (std::exchange(awaiting_sockets_, true)) return;
  epoll_.async_wait(decltype(epoll_)::wait_read, lifetime_.Guard([this](boost::system::error_code) {
    awaiting_sockets_ = false;
    Run();
  }));
}

}  // namespace tidings::net
