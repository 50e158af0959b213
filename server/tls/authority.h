// A private certificate authority, for a broker that has no certificate from elsewhere.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "core/time.h"

namespace tidings::tls {

inline constexpr std::chrono::days kAuthorityLifetime{3650};
inline constexpr std::chrono::days kServerLifetime{730};  // Apple's systems take 825 at most.

// Both in PEM form.
struct KeyedCertificate {
  std::string certificate;
  std::string key;
};

// `host` as a certificate holds it: a name in lower case, or an address without brackets. The text
// of an error continues the host.
absl::StatusOr<std::string> CanonicalHost(std::string_view host);

KeyedCertificate MakeAuthority(WallTime now);

// Signed by its own key, and good only for showing that key to someone who knows it.
KeyedCertificate MakeBareCertificate(WallTime now);

// With a new key. Requires hosts from CanonicalHost().
absl::StatusOr<KeyedCertificate> IssueServerCertificate(const KeyedCertificate& authority,
                                                        const std::vector<std::string>& hosts,
                                                        WallTime now);

// Fails unless `authority_certificate` is what signed `certificate`.
absl::StatusOr<std::vector<std::string>> HostsOfIssued(const std::string& certificate,
                                                       const std::string& authority_certificate);

}  // namespace tidings::tls
