#include "server/tls/session.h"

#include <openssl/ssl.h>
#include <spdlog/spdlog.h>

#include <array>
#include <utility>

#include "core/abseil.h"
#include "core/check.h"
#include "server/tls/openssl.h"

namespace tidings::tls {
namespace {

constexpr std::size_t kRecordBytes = SSL3_RT_MAX_PLAIN_LENGTH;
using RecordBuffer = std::array<char, kRecordBytes>;

// More than a handshake needs. It bounds the alerts of a client that provokes them and never reads.
constexpr std::size_t kMaxOwnOutputBytes = 256 << 10;

// Takes the next record's worth from `chunks`, of which `rest` is left of the current one. Copies
// into `buffer` only what is scattered.
std::string_view NextRecord(absl::Cord::ChunkIterator& chunks, std::string_view& rest,
                            std::size_t size, RecordBuffer& buffer) {
  for (std::size_t gathered = 0; gathered < size;) {
    if (rest.empty()) rest = FromAbsl(*++chunks);
    const std::string_view part = rest.substr(0, size - gathered);
    rest.remove_prefix(part.size());
    if (part.size() == size) return part;
    gathered += part.copy(&buffer[gathered], part.size());
  }
  return {buffer.data(), size};
}

}  // namespace

// What OpenSSL takes for its socket.
struct Session::Wire {
  static Session& Self(BIO* bio) { return *static_cast<Session*>(BIO_get_data(bio)); }

  static int Read(BIO* bio, char* buffer, std::size_t room, std::size_t* size) {
    std::string_view& input = Self(bio).input_;
    BIO_clear_retry_flags(bio);
    if (input.empty()) BIO_set_retry_read(bio);
    *size = input.copy(buffer, room);
    input.remove_prefix(*size);
    return *size > 0 ? 1 : 0;
  }

  static int Write(BIO* bio, const char* data, std::size_t size, std::size_t* written) {
    Self(bio).output_->append(data, size);
    *written = size;
    return 1;
  }

  static long Control(BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
    return command == BIO_CTRL_FLUSH ? 1 : 0;
  }

  static BIO* New(Session* session) {
    static BIO_METHOD* const kMethod = [] {
      BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "tidings");
      TIDINGS_CHECK(method != nullptr);
      BIO_meth_set_read_ex(method, Read);
      BIO_meth_set_write_ex(method, Write);
      BIO_meth_set_ctrl(method, Control);
      return method;
    }();
    BIO* bio = BIO_new(kMethod);
    TIDINGS_CHECK(bio != nullptr);
    BIO_set_data(bio, session);
    BIO_set_init(bio, 1);
    return bio;
  }
};

Session::Session(SSL_CTX& context) : ssl_(SSL_new(&context), SSL_free) {
  TIDINGS_CHECK(ssl_);
  BIO* wire = Wire::New(this);
  SSL_set_bio(ssl_.get(), wire, wire);
  if (SSL_is_server(ssl_.get()) == 1) {
    SSL_set_accept_state(ssl_.get());
  } else {
    SSL_connect(ssl_.get());
  }
}

bool Session::Decrypt(std::string_view received, absl::FunctionRef<bool(std::string_view)> take) {
  RecordBuffer plaintext;
  // OpenSSL reads no further than a record's end, so nothing waits in it once the input is used up.
  for (input_ = received; !input_.empty() && !ended_ && !peer_has_ended();) {
    std::size_t size = 0;
    ERR_clear_error();
    const int result = SSL_read_ex(ssl_.get(), plaintext.data(), plaintext.size(), &size);
    const int error = SSL_get_error(ssl_.get(), result);
    if (error == SSL_ERROR_NONE) {
      if (!take({plaintext.data(), size})) return false;
    } else if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_ZERO_RETURN) {
      failure_ = TakeOpenSslReason();
      spdlog::debug("A connection's TLS failed: {}", failure_);
      ended_ = true;
      return false;
    }
  }
  input_ = {};
  return own_output_.size() <= kMaxOwnOutputBytes;
}

bool Session::Encrypt(absl::Cord& plaintext, std::string& records, std::size_t until_size) {
  if (plaintext.empty()) return true;
  RecordBuffer buffer;
  absl::Cord::ChunkIterator chunks = plaintext.chunk_begin();
  std::string_view rest = FromAbsl(*chunks);
  std::size_t left = plaintext.size();
  output_ = &records;
  while (!ended_ && left > 0 && records.size() < until_size) {
    const std::string_view record = NextRecord(chunks, rest, std::min(left, kRecordBytes), buffer);
    std::size_t written = 0;
    ended_ = SSL_write_ex(ssl_.get(), record.data(), record.size(), &written) != 1;
    left -= written;
  }
  output_ = &own_output_;
  plaintext.RemovePrefix(plaintext.size() - left);
  return !ended_;
}

void Session::End() {
  if (!std::exchange(ended_, true) && established()) SSL_shutdown(ssl_.get());
}

std::string Session::TakeOwnOutput() { return std::exchange(own_output_, {}); }

bool Session::established() const { return SSL_is_init_finished(ssl_.get()) == 1; }

bool Session::peer_has_ended() const {
  return (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
}

}  // namespace tidings::tls
