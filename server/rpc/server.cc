#include "server/rpc/server.h"

#include <spdlog/spdlog.h>

#include <boost/asio/read.hpp>

namespace tidings::rpc {

using boost::asio::ip::tcp;

// A connection whose protocol is not known at first.
class Server::Client final : public Connection, public std::enable_shared_from_this<Client> {
 public:
  Client(const Server& server, Accepted accepted)
      : server_(server), strand_(accepted.strand), accepted_(std::move(accepted)) {}

  Strand& strand() const { return *strand_; }

  void Start() override {
    constexpr std::chrono::seconds kPatience{60};
    static constexpr std::string_view kHttp2Start = "PRI";
    boost::system::error_code ignored;  // The first read reports a broken socket.
    std::ignore = accepted_.socket.set_option(tcp::no_delay(true), ignored);
    std::ignore = accepted_.socket.non_blocking(true, ignored);
    patience_ = strand_->MakeTimer([this] { Close(); });
    patience_->FireBy(server_.runtime_.now().instant + kPatience);
    accepted_.first_bytes.resize(kHttp2Start.size());
    boost::asio::async_read(
        accepted_.socket, boost::asio::buffer(accepted_.first_bytes),
        [this, self = shared_from_this()](boost::system::error_code error, std::size_t) {
          patience_.reset();
          if (error || !accepted_.socket.is_open()) return accepted_.on_closed();
          const Protocol& protocol =
              accepted_.first_bytes == kHttp2Start ? server_.http2_ : server_.http1_;
          known_ = protocol(std::move(accepted_));
          known_->Start();
        });
  }

  void Drain() override { known_ ? known_->Drain() : Close(); }

  void Close() override {
    if (known_) return known_->Close();
    boost::system::error_code ignored;
    std::ignore = accepted_.socket.close(ignored);
  }

 private:
  const Server& server_;
  const std::shared_ptr<AsioStrand> strand_;
  Accepted accepted_;
  std::unique_ptr<Timer> patience_;
  std::shared_ptr<Connection> known_;
};

Server::Server(AsioRuntime& runtime, Protocol http2, Protocol http1)
    : runtime_(runtime),
      http2_(std::move(http2)),
      http1_(std::move(http1)),
      strand_(std::make_shared<AsioStrand>(runtime.io())),
      acceptor_(strand_->executor()),
      accept_again_(strand_->MakeTimer([this] { Accept(); })),
      close_all_(strand_->MakeTimer([this] { TellAll(&Connection::Close); })) {}

absl::StatusOr<tcp::endpoint> Server::Listen(const tcp::endpoint& address) {
  try {
    acceptor_ = tcp::acceptor(strand_->executor(), address);
    strand_->Post([this] { Accept(); });
    return acceptor_.local_endpoint();
  } catch (const boost::system::system_error& error) {
    const std::string place = fmt::format("{}:{}", address.address().to_string(), address.port());
    if (error.code() == boost::asio::error::address_in_use) {
      return FailedPrecondition(
          "{} is in use; stop the program that has it, or choose another port with --listen",
          place);
    }
    return FailedPrecondition("cannot listen on {}: {}", place, error.code().message());
  }
}

void Server::Stop(Duration patience, Task stopped) {
  strand_->Post([this, patience, stopped = std::move(stopped)]() mutable {
    stopped_ = std::move(stopped);
    acceptor_.close();
    TellAll(&Connection::Drain);
    close_all_->FireBy(runtime_.now().instant + patience);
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
        const std::uint64_t id = ++last_client_;
        Task forget = OnStrand(strand_, [this, id] {
          clients_.erase(id);
          ReportIfStopped();
        });
        auto client = clients_[id] = std::make_shared<Client>(
            *this, Accepted{std::move(socket), strand, "", std::move(forget)});
        strand->Post([client = std::move(client)] { client->Start(); });
        Accept();
      });
}

void Server::TellAll(void (Connection::*what)()) {
  for (const auto& [id, client] : clients_) {
    client->strand().Post([what, client = client] { (client.get()->*what)(); });
  }
}

void Server::ReportIfStopped() {
  if (stopped_ && clients_.empty()) std::exchange(stopped_, nullptr)();
}

}  // namespace tidings::rpc
