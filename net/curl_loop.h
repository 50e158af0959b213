#pragma once

#include <curl/curl.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <memory>

#include "core/asio_runtime.h"

namespace tidings::net {

// Runs libcurl's easy handles on a strand. A handle that only waits costs nothing.
//
// The sockets are in an epoll set of their own, and Asio watches that: one wake-up then serves all
// that are ready, and libcurl stays their only owner.
class CurlLoop {
 public:
  // `finished` is given each handle that has ended, already removed.
  CurlLoop(std::shared_ptr<AsioStrand> strand, long max_connections,
           Callback<CURL*, CURLcode> finished);

  void Add(CURL* handle);
  void Remove(CURL* handle);

  // Requires that no handle is added.
  void CloseConnections() { multi_.reset(); }

 private:
  static int WatchSocket(CURL*, curl_socket_t socket, int what, void* self, void*);

  void Run();
  void Act(curl_socket_t socket, int events);
  void AwaitSockets();

  const std::shared_ptr<AsioStrand> strand_;
  const long max_connections_;
  Callback<CURL*, CURLcode> finished_;
  boost::asio::posix::basic_stream_descriptor<AsioStrand::Executor> epoll_;
  const std::unique_ptr<Timer> timer_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_;  // Made on first use.
  bool run_is_posted_ = false;
  bool awaiting_sockets_ = false;
  Lifetime lifetime_;
};

}  // namespace tidings::net
