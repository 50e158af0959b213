#pragma once

#include <openssl/ssl.h>

#include <memory>

namespace tidings::tls {

// The ciphers and options that all connections have, without a key.
std::shared_ptr<SSL_CTX> NewContext(const SSL_METHOD* side);

}  // namespace tidings::tls
