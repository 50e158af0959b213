#include "server/tls/context.h"

#include "core/check.h"
#include "server/tls/openssl.h"

namespace tidings::tls {

std::shared_ptr<SSL_CTX> NewContext(const SSL_METHOD* side) {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(side), SSL_CTX_free);
  SSL_CTX* const ssl = context.get();
  TIDINGS_CHECK(ssl != nullptr && SSL_CTX_set_min_proto_version(ssl, TLS1_2_VERSION) == 1);
  // AES-128 is the fastest where there are instructions for it. Other clients put ChaCha first.
  TIDINGS_CHECK(
      SSL_CTX_set_ciphersuites(
          ssl, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256") == 1);
  TIDINGS_CHECK(SSL_CTX_set_cipher_list(ssl, "ECDHE+AES128+AESGCM:ECDHE+AESGCM:ECDHE+CHACHA20") ==
                1);
  SSL_CTX_set_options(ssl, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA |
                               SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  // Connections last long, and without resumption no secret outlives one.
  SSL_CTX_set_session_cache_mode(ssl, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(ssl, 0);
  SSL_CTX_set_mode(ssl, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_default_passwd_cb(ssl, NoPassword);
  return context;
}

}  // namespace tidings::tls
