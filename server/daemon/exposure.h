// Who may connect to the broker and where it may connect, as the settings have it.
#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <memory>
#include <optional>
#include <string>

#include "core/memory_budget.h"
#include "net/outbound_guard.h"
#include "server/daemon/settings.h"
#include "server/rpc/server.h"
#include "server/tls/live_certificate.h"

namespace tidings {

// Prefers IPv4. An error says `whose` host it is.
absl::StatusOr<boost::asio::ip::tcp::endpoint> ResolveHost(boost::asio::io_context& io,
                                                           const std::string& host,
                                                           std::uint16_t port,
                                                           std::string_view whose);

// Refuses an address beyond loopback without TLS and a login, or else --insecure.
absl::StatusOr<boost::asio::ip::tcp::endpoint> ChooseAddress(boost::asio::io_context& io,
                                                             const Settings& settings);

// Gives null for a broker without TLS.
absl::StatusOr<std::unique_ptr<tls::LiveCertificate>> LoadCertificate(const Settings& settings,
                                                                      WallTime now);

// Gives nothing without a certificate.
std::optional<rpc::TlsSetup> TlsSetupFor(const tls::LiveCertificate* certificate,
                                         const Runtime& runtime, MemoryBudget& memory);

// The `own_host` of rest::CheckNotFromWebPage().
std::optional<std::string> GuardedHost(const Settings& settings);

net::OutboundPolicy PushPolicy(const Settings& settings);

// The broker's URL, as a client on this machine would write it.
std::string LocalUrl(const Settings& settings, const boost::asio::ip::tcp::endpoint& address);

// Says where the broker serves, and warns of what that leaves open.
void PrintBanner(const Settings& settings, const boost::asio::ip::tcp::endpoint& address);

}  // namespace tidings
