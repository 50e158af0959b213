#include "server/tls/peer_identity.h"

#include "server/tls/context.h"
#include "server/tls/session.h"
#include "tests/support/outcome.h"

namespace tidings::tls {
namespace {

// Two sessions, joined by a wire in memory. They outlive their contexts' owners.
struct Meeting {
  Meeting(std::shared_ptr<SSL_CTX> client_context, std::shared_ptr<SSL_CTX> server_context)
      : client(*std::exchange(client_context, nullptr)),
        server(*std::exchange(server_context, nullptr)) {
    for (int flight = 0; flight < 2; ++flight) {
      Pass(client.TakeOwnOutput(), server);
      Pass(server.TakeOwnOutput(), client);
    }
    absl::Cord secret("2 x tea");
    std::string records;
    if (client.established() && client.Encrypt(secret, records, 1)) Pass(records, server);
  }

  void Pass(const std::string& bytes, Session& to) {
    std::ignore =
        to.Decrypt(bytes, [&](std::string_view part) { return !heard.append(part).empty(); });
  }

  Session client;
  Session server;
  std::string heard;
};

TEST_CASE("Brokers talk only if each proves a key that the other expects") {
  const PeerIdentity caller = RequireOk(PeerIdentity::Generate());
  const PeerIdentity owner = RequireOk(PeerIdentity::Generate());
  const PeerIdentity stranger = RequireOk(PeerIdentity::Generate());
  CHECK(caller.fingerprint().size() == 32);
  const auto serving = [&](const PeerIdentity& identity) {
    return identity.ServerContext(
        [&](std::string_view key) { return key == caller.fingerprint(); });
  };
  const auto calling = [&](const PeerIdentity& identity) {
    return identity.ClientContext(owner.fingerprint());
  };
  CHECK(Meeting(calling(caller), serving(owner)).heard == "2 x tea");

  const auto failure_of = [](const Meeting& meeting) {
    CHECK(meeting.heard.empty());
    CHECK_FALSE(meeting.server.established());
    return meeting.server.failure();
  };
  CHECK(failure_of({calling(stranger), serving(owner)}) == "certificate verify failed");
  CHECK_THAT(failure_of({calling(caller), serving(stranger)}), Catch::Contains("bad certificate"));
  CHECK(failure_of({NewContext(TLS_client_method()), serving(owner)}) ==
        "peer did not return a certificate");

  const std::shared_ptr<SSL_CTX> old = calling(caller);
  SSL_CTX_set_min_proto_version(old.get(), TLS1_2_VERSION);
  SSL_CTX_set_max_proto_version(old.get(), TLS1_2_VERSION);
  CHECK(failure_of({old, serving(owner)}) == "unsupported protocol");
}

}  // namespace
}  // namespace tidings::tls
