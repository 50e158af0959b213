#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <memory>
#include <string>

#include "core/asio_runtime.h"
#include "server/api/method_table.h"

namespace tidings::cluster {

// Makes a broker one of those that share its store. Destroy it only after the runtime's threads
// have stopped.
class Cluster {
 public:
  struct Options {
    boost::asio::ip::tcp::endpoint peer_address;  // To listen on. Port 0 stands for any free one.
    std::string advertised_host;
    Duration lease;
    bool has_login = false;
    // Must stop the broker. It runs if this one has no login, and a later one has.
    std::function<void()> on_login_elsewhere;
  };

  // Requires a broker that has not started, on a store with a roster.
  static absl::StatusOr<std::unique_ptr<Cluster>> Make(AsioRuntime& runtime, Broker& broker,
                                                       MethodTable& methods, Options options);

  virtual ~Cluster() = default;

  // Requires that the broker has started. It blocks.
  virtual absl::Status Join() = 0;

  // The rest are thread-safe, and come in this order.

  // Says that the broker takes clients on this port, and its share of the topics.
  virtual void Serve(std::uint16_t client_port) = 0;

  // It gets no more topics while another can take them, and still serves those that it has.
  virtual void BeginLeaving() = 0;

  // Hands its topics over. After `done`, it no longer uses the store. It need not have joined.
  virtual void Leave(Task done) = 0;
};

}  // namespace tidings::cluster
