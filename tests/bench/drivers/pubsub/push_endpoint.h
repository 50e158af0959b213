#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "tests/bench/drivers/load/run.h"
#include "tests/bench/drivers/pubsub/ordering.h"

namespace tidings::bench::pubsub {

// An HTTP/1.1 server on loopback that verifies, tallies and acks the pushes of one subscription.
// It runs on a thread of its own for as long as the process does.
class PushEndpoint {
 public:
  PushEndpoint(Run& run, const OrderingKeys& keys);

  const std::string& url() const { return url_; }

 private:
  [[noreturn]] void Serve();
  void Watch(int socket) const;
  void ReadFrom(int socket);
  // Answers the request that `input` holds, if it is all there.
  bool Answer(int socket, std::string_view input);
  void Receive(std::string_view body);

  Run& run_;
  const bool ordered_;
  OrderCheck order_;
  const int listener_;
  const int epoll_;
  std::string url_;
  std::unordered_map<int, std::string> unfinished_requests_;  // By socket.
  std::string base64_;
  std::string payload_;
};

}  // namespace tidings::bench::pubsub
