#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/rpc/client_call.h"
#include "server/rpc/http2_pump.h"

namespace tidings::rpc {

// One connection of a channel, from looking up its host until it closes. Its own reads keep it
// alive. Use it only on its strand.
class ClientConnection final : public Http2Pump {
 public:
  // Hears once: OK when the server has greeted, or else why it could not be reached.
  using Outcome = std::function<void(const absl::Status&)>;

  ClientConnection(const Runtime& runtime, const std::shared_ptr<AsioStrand>& strand, Duration tick,
                   Outcome outcome);

  void Connect(const Channel::Options& options);

  bool takes_calls() const { return session_ && session_->takes_requests(); }
  bool is_closed() const { return !session_; }

  // Requires takes_calls(). The call waits until the server has greeted, since only that shows that
  // it has accepted our key.
  void Carry(const std::shared_ptr<ClientCall>& call);

  void Close();

 private:
  using Endpoints = std::vector<boost::asio::ip::tcp::endpoint>;

  void OnRead() override;
  void OnAllWritten() override;
  void OnBroken(Transport::ErrorCode error) override;

  void Dial(const Endpoints& endpoints);
  void Fail(std::string_view cause);
  void KeepTicking();
  void Tick();

  const Runtime& runtime_;
  const Duration tick_;
  Outcome outcome_;  // Empty once told.
  std::shared_ptr<SSL_CTX> tls_;
  std::string server_;
  boost::asio::ip::tcp::resolver::rebind_executor<AsioStrand::Executor>::other resolver_;
  std::vector<std::shared_ptr<ClientCall>> waiting_;
  std::unique_ptr<Timer> timer_;  // For patience while connecting, and then for ticks.
  bool ticking_ = false;
  int silent_ticks_ = 0;
};

}  // namespace tidings::rpc
