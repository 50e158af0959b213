#include "server/tls/peer_identity.h"

#include <openssl/sha.h>

#include <utility>

#include "core/check.h"
#include "core/system_now.h"
#include "server/tls/authority.h"
#include "server/tls/context.h"
#include "server/tls/pem.h"

namespace tidings::tls {
namespace {

// Empty if the key cannot be encoded.
std::string FingerprintOf(const X509* certificate) {
  unsigned char* encoded = nullptr;
  const int size = i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate), &encoded);
  if (size <= 0) return "";
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(encoded, size, reinterpret_cast<unsigned char*>(digest.data()));
  OPENSSL_free(encoded);
  return digest;
}

// Takes the place of all checks of the chain. The handshake itself proves that the key is held.
int JudgeKey(X509_STORE_CTX* chain, void* trusts) {
  const std::string fingerprint = FingerprintOf(X509_STORE_CTX_get0_cert(chain));
  if (!fingerprint.empty() && (*static_cast<PeerIdentity::Trusts*>(trusts))(fingerprint)) return 1;
  X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
  return 0;
}

void FreeTrusts(void* /*context*/, void* trusts, CRYPTO_EX_DATA* /*all*/, int /*index*/,
                long /*number*/, void* /*pointer*/) {
  delete static_cast<PeerIdentity::Trusts*>(trusts);
}

std::shared_ptr<SSL_CTX> NewPeerContext(const SSL_METHOD* side, X509* certificate, EVP_PKEY* key,
                                        PeerIdentity::Trusts trusts) {
  std::shared_ptr<SSL_CTX> context = NewContext(side);
  SSL_CTX* const ssl = context.get();
  // OpenSSL owns it, as connections keep the context after the last shared_ptr has gone.
  static const int kTrustsSlot = SSL_CTX_get_ex_new_index(0, nullptr, nullptr, nullptr, FreeTrusts);
  auto* const kept = new PeerIdentity::Trusts(std::move(trusts));
  TIDINGS_CHECK(SSL_CTX_set_ex_data(ssl, kTrustsSlot, kept) == 1 &&
                SSL_CTX_set_min_proto_version(ssl, TLS1_3_VERSION) == 1 &&
                SSL_CTX_use_cert_and_key(ssl, certificate, key, nullptr, 1) == 1);
  SSL_CTX_set_mode(ssl, SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_verify(ssl, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_cert_verify_callback(ssl, JudgeKey, kept);
  return context;
}

}  // namespace

absl::StatusOr<PeerIdentity> PeerIdentity::Generate() {
  const KeyedCertificate made = MakeBareCertificate(SystemNow().wall);
  PeerIdentity identity;
  identity.key_ = ParseKey(made.key);
  identity.certificate_ = ParseCertificate(made.certificate);
  if (!identity.key_ || !identity.certificate_)
    return Internal("cannot make a key for calls between brokers ({})", TakeOpenSslReason());
  identity.fingerprint_ = FingerprintOf(identity.certificate_.get());
  return identity;
}

std::shared_ptr<SSL_CTX> PeerIdentity::ServerContext(Trusts trusts) const {
  return NewPeerContext(TLS_server_method(), certificate_.get(), key_.get(), std::move(trusts));
}

std::shared_ptr<SSL_CTX> PeerIdentity::ClientContext(std::string server_fingerprint) const {
  return NewPeerContext(TLS_client_method(), certificate_.get(), key_.get(),
                        [expected = std::move(server_fingerprint)](std::string_view fingerprint) {
                          return fingerprint == expected;
                        });
}

}  // namespace tidings::tls
