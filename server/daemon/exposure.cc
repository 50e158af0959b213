#include "server/daemon/exposure.h"

#include <fmt/ostream.h>
#include <spdlog/spdlog.h>

#include "server/daemon/stores.h"
#include "server/rest/http_connection.h"
#include "server/rpc/grpc_connection.h"

namespace tidings {
namespace {

using boost::asio::ip::tcp;

// What a network needs and the settings lack, if anything.
std::string_view MissingProtection(const Settings& settings) {
  if (settings.has_tls()) return settings.requires_login() ? "" : "a login";
  return settings.requires_login() ? "TLS" : "TLS or a login";
}

std::string LocalAuthority(tcp::endpoint address) {
  if (address.address().is_unspecified()) address.address(boost::asio::ip::address_v4::loopback());
  return fmt::format("{}", fmt::streamed(address));
}

absl::Status TakesOnlyTls(std::string_view remedy) {
  return FailedPrecondition("this port takes only TLS; {}, and leave PUBSUB_EMULATOR_HOST unset",
                            remedy);
}

}  // namespace

absl::StatusOr<tcp::endpoint> ResolveHost(boost::asio::io_context& io, const std::string& host,
                                          std::uint16_t port, std::string_view whose) {
  boost::system::error_code error;
  const auto found =
      tcp::resolver(io).resolve(host, std::to_string(port), tcp::resolver::numeric_service, error);
  if (error)
    return InvalidArgument("cannot find the host {} of {}: {}", Quoted(host), whose,
                           error.message());
  const auto ipv4 = std::ranges::find_if(
      found, [](const auto& entry) { return entry.endpoint().address().is_v4(); });
  return (ipv4 != found.end() ? ipv4 : found.begin())->endpoint();
}

absl::StatusOr<tcp::endpoint> ChooseAddress(boost::asio::io_context& io, const Settings& settings) {
  TIDINGS_ASSIGN_OR_RETURN(tcp::endpoint address,
                           ResolveHost(io, settings.host, settings.port, "--listen"));
  const std::string_view missing = MissingProtection(settings);
  if (address.address().is_loopback() || settings.insecure || missing.empty()) return address;
  return FailedPrecondition(
      "{} is not a loopback address, and without {} others on the network could read and delete "
      "every message; set up both with tidingsd init --host NAME, listen on 127.0.0.1, or pass "
      "--insecure on a private network",
      address.address().to_string(), missing);
}

absl::StatusOr<std::unique_ptr<tls::LiveCertificate>> LoadCertificate(const Settings& settings,
                                                                      WallTime now) {
  if (settings.tls_cert.empty() != settings.tls_key.empty())
    return InvalidArgument("TLS needs both --tls-cert and --tls-key; they may name one file");
  if (!settings.has_tls()) return nullptr;
  auto certificate = std::make_unique<tls::LiveCertificate>(
      tls::CertificateFiles{settings.tls_cert, settings.tls_key});
  TIDINGS_RETURN_IF_ERROR(certificate->Load(now));
  return certificate;
}

std::optional<rpc::TlsSetup> TlsSetupFor(const tls::LiveCertificate* certificate,
                                         const Runtime& runtime, MemoryBudget& memory) {
  static const rpc::Route kRefusing{.admit = [](const rpc::Visitor&) {
    return TakesOnlyTls(
        "give the client the broker's CA file (to tidings as --ca-file, or pass --tls for a public "
        "authority)");
  }};
  if (certificate == nullptr) return std::nullopt;
  return rpc::TlsSetup{.context = [certificate] { return certificate->context(); },
                       .plaintext_http2 = rpc::GrpcProtocol(
                           runtime, [](std::string_view) { return &kRefusing; }, memory),
                       .plaintext_http1 = rest::HttpProtocol(
                           runtime, [](const auto&...) { return TakesOnlyTls("use https://"); })};
}

// With a login, a page on a rebound name gains nothing: a browser holds no token to send.
std::optional<std::string> GuardedHost(const Settings& settings) {
  if (settings.insecure || settings.requires_login()) return std::nullopt;
  return settings.host;
}

net::OutboundPolicy PushPolicy(const Settings& settings) {
  return {.allows_plain_http = !settings.requires_login(),
          .allows_private_addresses = !settings.requires_login() && settings.push_networks.empty(),
          .allowed_networks = settings.push_networks};
}

std::string LocalUrl(const Settings& settings, const tcp::endpoint& address) {
  return fmt::format("{}://{}", settings.has_tls() ? "https" : "http", LocalAuthority(address));
}

void PrintBanner(const Settings& settings, const tcp::endpoint& address) {
  fmt::print("Tidings {} is serving on {}. {}\n", TIDINGS_VERSION, fmt::streamed(address),
             DescribeStore(settings));
  if (settings.has_tls() || settings.requires_login()) {
    fmt::print("Clients need {}{}{}. On this machine, their endpoint is:\n\n  {}\n\n",
               settings.has_tls() ? "TLS" : "",
               settings.has_tls() && settings.requires_login() ? " and " : "",
               settings.requires_login() ? "a key file or a token" : "", LocalAuthority(address));
  } else {
    fmt::print("Point Pub/Sub clients at it:\n\n  export PUBSUB_EMULATOR_HOST={}\n\n",
               LocalAuthority(address));
  }
  std::ignore = std::fflush(stdout);
  const std::string_view missing = MissingProtection(settings);
  if (!address.address().is_loopback() && !missing.empty())
    spdlog::warn("Serving a network without {} (--insecure)", missing);
}

}  // namespace tidings
