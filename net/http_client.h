#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "core/runtime.h"
#include "net/http.h"

namespace tidings {
class AsioStrand;
}

namespace tidings::net {

class CurlLoop;
class Transfer;

// Sends HTTP/1.1 requests over kept-alive connections, with TLS always verified and the outbound
// guard applied to each address that a name resolves to. It holds no connection and next to no
// memory before its first request, or a minute after its last.
//
// Use it only on its strand, where its callbacks run too. Handshakes take that strand's time.
class HttpClient {
 public:
  HttpClient(std::shared_ptr<AsioStrand> strand, HttpOptions options);
  ~HttpClient();  // Drops the requests in flight, unanswered.

  // Never calls `done` inside this call.
  void Post(HttpRequest request, HttpCallback done);

  // Answers every request in flight with CANCELLED.
  void CancelAll();

 private:
  struct Exchange {
    std::unique_ptr<Transfer> transfer;
    HttpCallback done;
  };

  void RestIfUnused();

  HttpOptions options_;
  const std::unique_ptr<CurlLoop> loop_;
  absl::flat_hash_map<void*, Exchange> in_flight_;  // By libcurl's handle.
  std::vector<std::unique_ptr<Transfer>> spare_;
  const std::unique_ptr<Timer> rest_timer_;
  bool used_lately_ = false;
};

}  // namespace tidings::net
