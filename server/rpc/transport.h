#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <memory>
#include <string>

#include "core/asio_runtime.h"
#include "server/tls/session.h"

namespace tidings::rpc {

using Socket = boost::asio::ip::tcp::socket::rebind_executor<AsioStrand::Executor>::other;

// A connection's bytes over a non-blocking socket, with or without TLS. Nothing that has arrived is
// held back, so waiting on socket() is enough. Use it only on the socket's strand.
class Transport {
 public:
  using ErrorCode = boost::system::error_code;
  using Taker = absl::FunctionRef<bool(std::string_view)>;

  explicit Transport(Socket socket) : socket_(std::move(socket)) {}

  // From now on, what passes is TLS, starting with the handshake.
  void StartTls(SSL_CTX& context) { tls_ = std::make_unique<tls::Session>(context); }
  const tls::Session* tls() const { return tls_.get(); }

  // To wait on, and to read from for Decode().
  Socket& socket() { return socket_; }

  // The other side's address, or nothing if it has gone.
  std::string peer() const;

  // Gives `take` what the other side meant by `received`, in any number of parts. Returns false if
  // `take` does, or if the connection must be dropped.
  [[nodiscard]] bool Decode(std::string_view received, Taker take) {
    return tls_ ? Decrypt(received, take) : take(received);
  }

  // Reads about `size` bytes at most onto an Asio dynamic buffer, or else says would_block.
  template <typename Buffer>
  ErrorCode ReadInto(Buffer& buffer, std::size_t size) {
    if (!tls_) {
      ErrorCode error;
      buffer.commit(socket_.read_some(buffer.prepare(size), error));
      return error;
    }
    return ReadAndDecrypt(size, [&](std::string_view part) {
      buffer.commit(
          boost::asio::buffer_copy(buffer.prepare(part.size()), boost::asio::buffer(part)));
      return true;
    });
  }

  // Sends `output`, and removes from it what is taken. After would_block, wait until the socket is
  // writable and call it again, even if `output` is empty by then.
  ErrorCode Write(absl::Cord& output);

  // Tells the other side that nothing follows what has been written.
  void EndWrites();

  void Close();

 private:
  bool Decrypt(std::string_view received, Taker take);
  ErrorCode ReadAndDecrypt(std::size_t size, Taker take);
  ErrorCode WriteChunks(absl::Cord& bytes);
  ErrorCode WriteRecords(absl::Cord& output);
  void EndTls();

  Socket socket_;
  std::unique_ptr<tls::Session> tls_;
  absl::Cord unsent_records_;
};

}  // namespace tidings::rpc
