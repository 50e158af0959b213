#pragma once

#include <memory>

#include "core/runtime.h"
#include "net/http.h"

namespace tidings {

class Broker;
class TokenSigner;

// Keeps a sink running for each push subscription. The sinks have a thread of their own, so that
// encoding, handshakes and signing hold up no topic. Thread-safe.
class PushService {
 public:
  PushService(Broker& broker, TokenSigner& signer, net::OutboundPolicy policy,
              net::TrustStore trust);
  ~PushService();  // Requires that it has stopped, or never started.

  // Requires a broker that has started.
  void Start();

  // Starts no more requests, and gives those in flight `patience` to end. `done` runs on any thread
  // once their acks are durable; the broker must run until then.
  void Stop(Duration patience, Task done);

 private:
  class Sinks;

  const std::unique_ptr<Sinks> sinks_;
};

}  // namespace tidings
