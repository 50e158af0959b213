#include "server/tls/authority.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <arpa/inet.h>
#include <fmt/format.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>

#include "core/check.h"
#include "server/tls/openssl.h"
#include "server/tls/pem.h"

namespace tidings::tls {
namespace {

using Extensions = std::vector<std::pair<int, std::string>>;  // In the notation of openssl.cnf.

// An address's 4 or 16 bytes, or nothing for any other text.
std::string AddressBytes(const std::string& host) {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  std::string bytes(is_ipv6 ? sizeof(in6_addr) : sizeof(in_addr), '\0');
  return inet_pton(is_ipv6 ? AF_INET6 : AF_INET, host.c_str(), bytes.data()) == 1 ? bytes : "";
}

std::string AddressText(std::string_view bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (bytes.size() == sizeof(in_addr) || bytes.size() == sizeof(in6_addr)) {
    inet_ntop(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, bytes.data(), text.data(),
              text.size());
  }
  return text.data();
}

bool IsHostName(std::string_view name) {
  if (name.starts_with("*.")) name.remove_prefix(2);
  const std::vector<std::string> labels = absl::StrSplit(ToAbsl(name), '.');
  const auto is_label = [](const std::string& label) {
    return !label.empty() && label.size() <= 63 && std::ranges::all_of(label, [](char c) {
      return absl::ascii_isalnum(c) || c == '-' || c == '_';
    });
  };
  return name.size() <= 253 && std::ranges::all_of(labels, is_label) &&
         !std::ranges::all_of(labels.back(), absl::ascii_isdigit);
}

template <typename Write>
std::string PemFrom(const Write& write) {
  const auto sink = Own(BIO_new(BIO_s_mem()), BIO_free);
  TIDINGS_CHECK(write(sink.get()) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(sink.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

// Makes a key and its certificate. Without an `issuer`, that key signs it.
KeyedCertificate Certify(std::string_view title, const Extensions& extensions, WallTime now,
                         std::chrono::days lifetime, X509* issuer, EVP_PKEY* issuer_key) {
  const auto key = Own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const Certificate owner(X509_new(), X509_free);
  X509* const made = owner.get();
  std::uint64_t serial = 0;
  TIDINGS_CHECK(key && made != nullptr &&
                RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1);
  if (issuer == nullptr) std::tie(issuer, issuer_key) = std::pair(made, key.get());

  // With a name of its own, an authority can be trusted beside another broker's.
  const std::string name = fmt::format("{} {:016x}", title, serial);
  std::time_t time = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  TIDINGS_CHECK(X509_set_version(made, X509_VERSION_3) == 1 &&
                ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial) == 1 &&
                X509_NAME_add_entry_by_NID(
                    X509_get_subject_name(made), NID_commonName, MBSTRING_ASC,
                    reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
                X509_set_issuer_name(made, X509_get_subject_name(issuer)) == 1 &&
                X509_set_pubkey(made, key.get()) == 1);
  // From yesterday, for clients whose clocks are behind.
  TIDINGS_CHECK(X509_time_adj_ex(X509_getm_notBefore(made), -1, 0, &time) != nullptr &&
                X509_time_adj_ex(X509_getm_notAfter(made), lifetime.count(), 0, &time) != nullptr);
  if (ASN1_TIME_compare(X509_get0_notAfter(issuer), X509_get0_notAfter(made)) < 0)
    TIDINGS_CHECK(X509_set1_notAfter(made, X509_get0_notAfter(issuer)) == 1);

  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const auto extension =
        Own(X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()), X509_EXTENSION_free);
    TIDINGS_CHECK(extension && X509_add_ext(made, extension.get(), -1) == 1);
  }
  TIDINGS_CHECK(X509_sign(made, issuer_key, EVP_sha256()) > 0);
  return {PemFrom([&](BIO* sink) { return PEM_write_bio_X509(sink, made); }),
          PemFrom([&](BIO* sink) {
            return PEM_write_bio_PrivateKey(sink, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

}  // namespace

absl::StatusOr<std::string> CanonicalHost(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  std::string name = absl::AsciiStrToLower(ToAbsl(host));
  if (const std::string bytes = AddressBytes(name); !bytes.empty()) {
    if (bytes.find_first_not_of('\0') != std::string::npos) return AddressText(bytes);
    return InvalidArgument("use an address that clients connect to, not one to listen on");
  }
  if (name.ends_with('.')) name.pop_back();
  if (IsHostName(name)) return name;
  return InvalidArgument(
      "use one name in ASCII or one address, without a scheme or a port, such as broker.example");
}

KeyedCertificate MakeAuthority(WallTime now) {
  return Certify("Tidings authority",
                 {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                  {NID_key_usage, "critical,keyCertSign,cRLSign"},
                  {NID_subject_key_identifier, "hash"}},
                 now, kAuthorityLifetime, nullptr, nullptr);
}

KeyedCertificate MakeBareCertificate(WallTime now) {
  return Certify("Tidings peer", {}, now, kAuthorityLifetime, nullptr, nullptr);
}

absl::StatusOr<KeyedCertificate> IssueServerCertificate(const KeyedCertificate& authority,
                                                        const std::vector<std::string>& hosts,
                                                        WallTime now) {
  const Certificate issuer = ParseCertificate(authority.certificate);
  const auto key = ParseKey(authority.key);
  if (!issuer || !key || X509_check_private_key(issuer.get(), key.get()) != 1) {
    return FailedPrecondition("the authority's certificate and key are no pair in PEM form ({})",
                              TakeOpenSslReason());
  }
  if (TimeOf(X509_get0_notAfter(issuer.get())) <= now)
    return FailedPrecondition("the authority has expired; take a new one from tidingsd init");
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const std::string& host : hosts)
    names.push_back((AddressBytes(host).empty() ? "DNS:" : "IP:") + host);
  return Certify("Tidings broker",
                 {{NID_basic_constraints, "critical,CA:FALSE"},
                  {NID_key_usage, "critical,digitalSignature"},
                  {NID_ext_key_usage, "serverAuth"},
                  {NID_subject_key_identifier, "hash"},
                  {NID_authority_key_identifier, "keyid"},
                  {NID_subject_alt_name, fmt::format("{}", fmt::join(names, ","))}},
                 now, kServerLifetime, issuer.get(), key.get());
}

absl::StatusOr<std::vector<std::string>> HostsOfIssued(const std::string& certificate,
                                                       const std::string& authority_certificate) {
  const Certificate issued = ParseCertificate(certificate);
  const Certificate issuer = ParseCertificate(authority_certificate);
  if (!issued || !issuer || X509_verify(issued.get(), X509_get0_pubkey(issuer.get())) != 1) {
    ERR_clear_error();
    return FailedPrecondition("it is not a certificate from this authority");
  }
  const auto names = Own(static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(
                             issued.get(), NID_subject_alt_name, nullptr, nullptr)),
                         GENERAL_NAMES_free);
  std::vector<std::string> hosts;
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    int type = 0;
    const auto* value = static_cast<const ASN1_STRING*>(
        GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names.get(), i), &type));
    if (type != GEN_DNS && type != GEN_IPADD) continue;
    const std::string bytes(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)),
                            ASN1_STRING_length(value));
    TIDINGS_ASSIGN_OR_RETURN(hosts.emplace_back(),
                             CanonicalHost(type == GEN_DNS ? bytes : AddressText(bytes)));
  }
  return hosts;
}

}  // namespace tidings::tls
