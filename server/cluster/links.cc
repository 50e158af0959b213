#include "server/cluster/links.h"

#include "server/rest/http_connection.h"
#include "server/rpc/grpc_connection.h"

namespace tidings::cluster {
namespace {

absl::Status OnlyForBrokers() {
  return FailedPrecondition(
      "this port is only for the brokers of a cluster; use the one that --listen names");
}

rpc::Protocol RefusingHttp(const Runtime& runtime) {
  return rest::HttpProtocol(runtime, [](const auto&...) { return OnlyForBrokers(); });
}

}  // namespace

std::string JoinHostAndPort(std::string_view host, std::uint16_t port) {
  return host.find(':') == std::string_view::npos ? fmt::format("{}:{}", host, port)
                                                  : fmt::format("[{}]:{}", host, port);
}

Links::Links(AsioRuntime& runtime, MemoryBudget& memory, tls::PeerIdentity identity,
             Membership& membership, rpc::Router router)
    : runtime_(runtime),
      memory_(memory),
      identity_(std::move(identity)),
      server_(runtime, memory.connections, rpc::GrpcProtocol(runtime, std::move(router), memory),
              RefusingHttp(runtime), MakeTlsSetup(membership)) {}

std::shared_ptr<rpc::Channel> Links::ConnectTo(const peer::Card& card) const {
  return rpc::Channel::Make(runtime_, {.host = card.peer_host(),
                                       .port = static_cast<std::uint16_t>(card.peer_port()),
                                       .tls = identity_.ClientContext(card.fingerprint()),
                                       .responses = &memory_.relayed_responses});
}

rpc::TlsSetup Links::MakeTlsSetup(Membership& membership) const {
  static const rpc::Route kRefusing{.admit = [](const rpc::Visitor&) { return OnlyForBrokers(); }};
  auto context = identity_.ServerContext([&membership](std::string_view fingerprint) {
    if (membership.view().Knows(fingerprint)) return true;
    membership.CatchUp();  // It may have just joined, and then tries again.
    return false;
  });
  return {.context = [context] { return context; },
          .plaintext_http2 = rpc::GrpcProtocol(
              runtime_, [](std::string_view) { return &kRefusing; }, memory_),
          .plaintext_http1 = RefusingHttp(runtime_)};
}

}  // namespace tidings::cluster
