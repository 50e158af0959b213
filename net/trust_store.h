#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

#include "core/status.h"

namespace tidings::net {

// The certificate authorities that outbound TLS trusts: the system's, and any that are added. All
// connections share one copy, since reading them takes far longer than a handshake.
//
// Not thread-safe.
class TrustStore {
 public:
  // Trusts the certificates of a PEM file too.
  absl::Status AddFile(const std::string& path);

  // Makes `context` verify its peers against this store. The first call reads the system's files.
  [[nodiscard]] bool ApplyTo(SSL_CTX* context);

 private:
  X509_STORE* store();

  std::shared_ptr<X509_STORE> store_;
  bool has_system_authorities_ = false;
};

}  // namespace tidings::net
