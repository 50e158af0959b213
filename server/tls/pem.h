// Reads PEM text. What is malformed gives null.
#pragma once

#include <openssl/pem.h>

#include <memory>
#include <string>

#include "server/tls/openssl.h"

namespace tidings::tls {

using Certificate = std::unique_ptr<X509, void (*)(X509*)>;

inline auto SourceOf(const std::string& pem) {
  return Own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
}

inline Certificate ParseCertificate(const std::string& pem) {
  return {PEM_read_bio_X509(SourceOf(pem).get(), nullptr, NoPassword, nullptr), X509_free};
}

inline auto ParseKey(const std::string& pem) {
  return Own(PEM_read_bio_PrivateKey(SourceOf(pem).get(), nullptr, NoPassword, nullptr),
             EVP_PKEY_free);
}

}  // namespace tidings::tls
