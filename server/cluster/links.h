#pragma once

#include "core/memory_budget.h"
#include "server/cluster/membership.h"
#include "server/rpc/server.h"
#include "server/tls/peer_identity.h"

namespace tidings::cluster {

// HOST:PORT, with an IPv6 address in brackets.
std::string JoinHostAndPort(std::string_view host, std::uint16_t port);

// The connections between this broker and the others. Each side must prove a key whose fingerprint
// is in the roster. Thread-safe.
class Links {
 public:
  // Uses `membership` only once it listens.
  Links(AsioRuntime& runtime, MemoryBudget& memory, tls::PeerIdentity identity,
        Membership& membership, rpc::Router router);

  const std::string& fingerprint() const { return identity_.fingerprint(); }
  rpc::Server& server() { return server_; }

  std::shared_ptr<rpc::Channel> ConnectTo(const peer::Card& card) const;

 private:
  rpc::TlsSetup MakeTlsSetup(Membership& membership) const;

  AsioRuntime& runtime_;
  MemoryBudget& memory_;
  const tls::PeerIdentity identity_;
  rpc::Server server_;
};

}  // namespace tidings::cluster
