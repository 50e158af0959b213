#include "server/rpc/server.h"

#include <spdlog/spdlog.h>

#include "server/rpc/connection.h"

namespace tidings::rpc {

using boost::asio::ip::tcp;

Server::Server(AsioRuntime& runtime, Router router, ByteBudget& waiting_room)
    : runtime_(runtime),
      setup_(std::make_unique<CallSetup>(CallSetup{std::move(router), &waiting_room})),
      strand_(std::make_shared<AsioStrand>(runtime.io())),
      acceptor_(strand_->executor()),
      accept_again_(strand_->MakeTimer([this] { Accept(); })),
      abort_all_(strand_->MakeTimer([this] {
        for (const auto& [key, connection] : connections_) connection->Abort();
      })) {}

Server::~Server() = default;

absl::StatusOr<tcp::endpoint> Server::Listen(const tcp::endpoint& address) {
  try {
    acceptor_ = tcp::acceptor(strand_->executor(), address);
    strand_->Post([this] { Accept(); });
    return acceptor_.local_endpoint();
  } catch (const boost::system::system_error& error) {
    if (error.code() == boost::asio::error::address_in_use) {
      return FailedPrecondition(
          "port {} is in use on {}; stop the program that has it, or choose another with --listen",
          address.port(), address.address().to_string());
    }
    return FailedPrecondition("cannot listen on port {} of {}: {}", address.port(),
                              address.address().to_string(), error.code().message());
  }
}

void Server::Stop(Duration patience, Task stopped) {
  strand_->Post([this, patience, stopped = std::move(stopped)]() mutable {
    stopped_ = std::move(stopped);
    acceptor_.close();
    for (const auto& [key, connection] : connections_) connection->Drain();
    abort_all_->FireBy(runtime_.now().instant + patience);
    ReportIfStopped();
  });
}

void Server::Accept() {
  auto strand = std::make_shared<AsioStrand>(runtime_.io());
  acceptor_.async_accept(
      strand->executor(), [this, strand](boost::system::error_code error, Socket socket) {
        if (!acceptor_.is_open()) return;
        if (error) {  // Most likely out of file descriptors, which trying at once would not mend.
          spdlog::warn("Cannot accept a connection: {}", error.message());
          return accept_again_->FireBy(runtime_.now().instant + std::chrono::seconds(1));
        }
        auto connection = std::make_shared<Connection>(
            std::move(socket), strand, runtime_, *setup_,
            OnStrand(strand_, [this](Connection* closed) { OnClosed(closed); }));
        connections_[connection.get()] = connection;
        connection->Start();
        Accept();
      });
}

void Server::OnClosed(Connection* connection) {
  connections_.erase(connection);
  ReportIfStopped();
}

void Server::ReportIfStopped() {
  if (stopped_ && connections_.empty()) std::exchange(stopped_, nullptr)();
}

}  // namespace tidings::rpc
