#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "core/asio_runtime.h"
#include "server/rpc/grpc_call.h"
#include "server/rpc/http2_session.h"

namespace tidings::rpc {

using Socket = boost::asio::ip::tcp::socket::rebind_executor<AsioStrand::Executor>::other;

// Moves bytes between one client's socket and its HTTP/2 session, and notices a client that has
// vanished. Runs on a strand of its own, which its calls share.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // `socket` belongs to `strand`. `on_closed` runs there.
  Connection(Socket socket, std::shared_ptr<AsioStrand> strand, const Runtime& runtime,
             const CallSetup& setup, Callback<Connection*> on_closed);

  // These are thread-safe.
  void Start();
  void Drain();  // Closes once the calls under way have ended.
  void Abort();

 private:
  void Read();
  void OnRead(std::size_t size);
  void ScheduleWrite();
  void Write();
  void Tick();
  void Close();

  Socket socket_;
  const std::shared_ptr<AsioStrand> strand_;
  const Runtime& runtime_;
  const CallSetup& setup_;
  Callback<Connection*> on_closed_;
  std::optional<Http2Session> session_;  // Empty once closed.
  std::unique_ptr<Timer> ticker_;
  std::vector<char> input_;
  int small_reads_ = 0;
  absl::Cord output_;
  bool write_scheduled_ = false;
  int silent_ticks_ = 0;
};

}  // namespace tidings::rpc
