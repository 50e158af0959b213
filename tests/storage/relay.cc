#include "tests/storage/relay.h"

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <mutex>
#include <thread>
#include <tuple>
#include <vector>

namespace tidings {

class Relay::Engine {
 public:
  using Tcp = boost::asio::ip::tcp;
  using Error = boost::system::error_code;

  struct Pipe {
    Tcp::socket client;
    Tcp::socket server;
    std::string kept;
    bool is_dead = false;
    std::array<std::array<char, 1 << 16>, 2> buffers;
  };

  explicit Engine(int target_port) : target(At(target_port)) {
    Accept();
    thread = std::jthread([this] { context.run(); });
  }
  ~Engine() { context.stop(); }

  static Tcp::endpoint At(int port) {
    return {boost::asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)};
  }

  void Accept() {
    acceptor.async_accept([this](Error error, Tcp::socket client) {
      const std::lock_guard lock(mutex);
      Pipe& pipe = *pipes.emplace_back(new Pipe{std::move(client), Tcp::socket(context)});
      std::ignore = pipe.server.connect(target, error);
      for (const bool is_from_client : {true, false}) {
        std::ignore =
            (is_from_client ? pipe.client : pipe.server).set_option(Tcp::no_delay(true), error);
        Pump(pipe, is_from_client);
      }
      Accept();
    });
  }

  void Pump(Pipe& pipe, bool is_from_client) {
    auto& buffer = pipe.buffers[is_from_client ? 0 : 1];
    (is_from_client ? pipe.client : pipe.server)
        .async_read_some(boost::asio::buffer(buffer),
                         [=, this, &pipe, &buffer](Error error, std::size_t size) {
                           const std::lock_guard lock(mutex);
                           Pass(pipe, is_from_client, {buffer.data(), size}, error);
                         });
  }

  void Pass(Pipe& pipe, bool is_from_client, std::string_view data, Error error) {
    pipe.is_dead |= is_silent;
    if (!pipe.is_dead && (error || is_refusing)) {
      std::ignore = pipe.client.close(error);
      std::ignore = pipe.server.close(error);
      return;
    }
    if (error) return;
    const bool is_dropped =
        is_from_client && !pipe.is_dead && !trigger.empty() && data.find(trigger) != data.npos;
    if (is_dropped && keeps_back) {
      pipe.kept = data;
    } else if (!pipe.is_dead) {
      write(is_from_client ? pipe.server : pipe.client, boost::asio::buffer(data), error);
    }
    if (!is_dropped) return Pump(pipe, is_from_client);
    trigger.clear();
    pipe.is_dead = true;
    std::ignore = pipe.client.close(error);
  }

  boost::asio::io_context context;
  Tcp::acceptor acceptor{context, At(0)};
  const int port = acceptor.local_endpoint().port();
  const Tcp::endpoint target;
  std::mutex mutex;
  std::vector<std::unique_ptr<Pipe>> pipes;
  std::string trigger;
  bool keeps_back = false;
  bool is_silent = false;
  bool is_refusing = false;
  std::jthread thread;
};

Relay::Relay(int target_port) : engine_(std::make_unique<Engine>(target_port)) {}

Relay::~Relay() = default;

int Relay::port() const { return engine_->port; }

void Relay::DropClientThatSends(std::string text, bool keeps_back) {
  const std::lock_guard lock(engine_->mutex);
  engine_->trigger = std::move(text);
  engine_->keeps_back = keeps_back;
}

void Relay::DeliverLate() {
  const std::lock_guard lock(engine_->mutex);
  Engine::Error ignored;
  for (const auto& pipe : engine_->pipes) {
    if (!pipe->kept.empty()) write(pipe->server, boost::asio::buffer(pipe->kept), ignored);
  }
}

void Relay::SetSilent(bool is_silent) {
  const std::lock_guard lock(engine_->mutex);
  engine_->is_silent = is_silent;
}

void Relay::SetRefusing(bool is_refusing) {
  const std::lock_guard lock(engine_->mutex);
  engine_->is_refusing = is_refusing;
}

}  // namespace tidings
