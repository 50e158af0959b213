#include "server/tls/server_context.h"

#include <openssl/ssl.h>

#include "core/utc_text.h"
#include "server/tls/context.h"
#include "server/tls/openssl.h"

namespace tidings::tls {
namespace {

// REST is served over HTTP/1.1 and gRPC over HTTP/2. gRPC clients offer only h2, whereas curl,
// browsers and Go's HTTP client offer both, so HTTP/1.1 is preferred.
int ChooseProtocol(SSL* /*ssl*/, const unsigned char** chosen, unsigned char* chosen_size,
                   const unsigned char* offered, unsigned offered_size, void* /*data*/) {
  static constexpr std::string_view kPreference = "\x08http/1.1\x02h2\x08http/1.0";
  const int result =
      SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size,
                            reinterpret_cast<const unsigned char*>(kPreference.data()),
                            kPreference.size(), offered, offered_size);
  return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

}  // namespace

absl::StatusOr<ServerContext> LoadServerContext(const CertificateFiles& files, WallTime now) {
  std::shared_ptr<SSL_CTX> context = NewContext(TLS_server_method());
  SSL_CTX_set_alpn_select_cb(context.get(), ChooseProtocol, nullptr);
  // The key goes first, as a certificate that it does not match then just takes its place.
  if (SSL_CTX_use_PrivateKey_file(context.get(), files.key.c_str(), SSL_FILETYPE_PEM) != 1) {
    return FailedPrecondition("{} holds no private key in PEM form without a password ({})",
                              Quoted(files.key), TakeOpenSslReason());
  }
  if (SSL_CTX_use_certificate_chain_file(context.get(), files.chain.c_str()) != 1) {
    return FailedPrecondition("{} holds no whole, usable certificates in PEM form ({})",
                              Quoted(files.chain), TakeOpenSslReason());
  }
  if (SSL_CTX_check_private_key(context.get()) != 1) {
    ERR_clear_error();
    return FailedPrecondition(
        "the key in {} is not that of the first certificate in {}; the server's own goes first",
        Quoted(files.key), Quoted(files.chain));
  }
  const X509* certificate = SSL_CTX_get0_certificate(context.get());
  const auto start = TimeOf(X509_get0_notBefore(certificate));
  const auto expiry = TimeOf(X509_get0_notAfter(certificate));
  if (now < start) {
    return FailedPrecondition("the certificate in {} is not valid before {}; check the clock",
                              Quoted(files.chain), UtcText(start));
  }
  if (now > expiry) {
    return FailedPrecondition(
        "the certificate in {} expired at {}; renew it, with tidingsd renew if init made it",
        Quoted(files.chain), UtcText(expiry));
  }
  return ServerContext{std::move(context), expiry};
}

}  // namespace tidings::tls
