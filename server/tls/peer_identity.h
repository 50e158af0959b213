#pragma once

#include <openssl/types.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/status.h"

namespace tidings::tls {

// A key that lasts for one run of a broker, and is never stored. Brokers know each other by the
// fingerprints of these, so a connection between two needs no authority and no shared secret.
// Thread-safe.
class PeerIdentity {
 public:
  // Runs during a handshake, on any thread.
  using Trusts = std::function<bool(std::string_view fingerprint)>;

  static absl::StatusOr<PeerIdentity> Generate();

  // SHA-256 of its public key, as bytes.
  const std::string& fingerprint() const { return fingerprint_; }

  // Both take only TLS 1.3, resume no session, and need the other side to prove its key.
  std::shared_ptr<SSL_CTX> ServerContext(Trusts trusts) const;
  std::shared_ptr<SSL_CTX> ClientContext(std::string server_fingerprint) const;

 private:
  PeerIdentity() = default;

  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<X509> certificate_;
  std::string fingerprint_;
};

}  // namespace tidings::tls
