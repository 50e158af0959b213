#pragma once

#include <absl/functional/function_ref.h>
#include <absl/strings/cord.h>
#include <openssl/types.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace tidings::tls {

// The first byte that any TLS client sends.
inline constexpr char kHandshakeRecord = 0x16;

// One side of a TLS connection. It does no I/O, holds no buffer between records, and is
// not thread-safe. A call that returns false means that the connection must be closed.
class Session {
 public:
  // It is the client if `context` is a client's, and then has its greeting as its own output.
  explicit Session(SSL_CTX& context);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Consumes all of `received`: goes on with the handshake, and gives `take` the plaintext of each
  // whole record. Stops if `take` returns false.
  [[nodiscard]] bool Decrypt(std::string_view received,
                             absl::FunctionRef<bool(std::string_view)> take);

  // Moves the front of `plaintext` into full records at the end of `records`, until that holds
  // `until_size` bytes.
  [[nodiscard]] bool Encrypt(absl::Cord& plaintext, std::string& records, std::size_t until_size);

  // Tells the other side that nothing more will be sent. What it still sends is dropped.
  void End();

  // What TLS itself has to send, such as its handshake. It goes before any later record.
  std::string TakeOwnOutput();

  bool established() const;
  bool peer_has_ended() const;

  // Why Decrypt() found TLS at fault, if it did.
  const std::string& failure() const { return failure_; }

 private:
  struct Wire;

  const std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
  std::string_view input_;  // During Decrypt().
  std::string own_output_;
  std::string* output_ = &own_output_;
  std::string failure_;
  bool ended_ = false;
};

}  // namespace tidings::tls
