#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <map>
#include <memory>

#include "core/asio_runtime.h"
#include "server/rpc/call.h"

namespace tidings::rpc {

class Connection;
struct CallSetup;

// Accepts gRPC connections on one port. Destroy it only after the runtime's threads have stopped.
class Server {
 public:
  // Requests that wait for their route's budget may hold `waiting_room` between them.
  Server(AsioRuntime& runtime, Router router, ByteBudget& waiting_room);
  ~Server();

  // Opens the port, and returns it. Port 0 stands for any free one.
  absl::StatusOr<boost::asio::ip::tcp::endpoint> Listen(
      const boost::asio::ip::tcp::endpoint& address);

  // Closes the port and lets the calls under way end, for `patience` at most. Calls `stopped` once
  // no connection is left. Thread-safe.
  void Stop(Duration patience, Task stopped);

 private:
  void Accept();
  void OnClosed(Connection* connection);
  void ReportIfStopped();

  AsioRuntime& runtime_;
  const std::unique_ptr<const CallSetup> setup_;
  const std::shared_ptr<AsioStrand> strand_;
  boost::asio::ip::tcp::acceptor acceptor_;
  const std::unique_ptr<Timer> accept_again_;
  const std::unique_ptr<Timer> abort_all_;
  std::map<Connection*, std::shared_ptr<Connection>> connections_;
  Task stopped_;
};

}  // namespace tidings::rpc
