#include "net/trust_store.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "core/check.h"

namespace tidings::net {

absl::Status TrustStore::AddFile(const std::string& path) {
  if (X509_STORE_load_file(store(), path.c_str()) == 1) return absl::OkStatus();
  ERR_clear_error();
  return InvalidArgument("cannot read certificates from {}; name a readable PEM file",
                         Quoted(path));
}

bool TrustStore::ApplyTo(SSL_CTX* context) {
  if (!std::exchange(has_system_authorities_, true)) X509_STORE_set_default_paths(store());
  return SSL_CTX_set1_verify_cert_store(context, store()) == 1;
}

X509_STORE* TrustStore::store() {
  if (!store_) {
    store_.reset(X509_STORE_new(), X509_STORE_free);
    TIDINGS_CHECK(store_);
    // An intermediate authority may be trusted without its root.
    X509_STORE_set_flags(store_.get(), X509_V_FLAG_PARTIAL_CHAIN);
  }
  return store_.get();
}

}  // namespace tidings::net
