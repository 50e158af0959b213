#include "server/daemon/clustering.h"

#include <spdlog/spdlog.h>

#include <boost/asio/ip/host_name.hpp>
#include <csignal>

#include "server/daemon/exposure.h"

namespace tidings {
namespace {

absl::StatusOr<std::string> AdvertisedHost(boost::asio::io_context& io, const Settings& settings,
                                           const boost::asio::ip::address& listening) {
  if (!settings.advertise_host.empty()) return settings.advertise_host;
  if (!listening.is_unspecified()) return listening.to_string();
  const auto own = ResolveHost(io, boost::asio::ip::host_name(), 0, "this machine");
  if (!own.ok()) return InvalidArgument("{}; set --advertise-host", MessageOf(own.status()));
  if (own->address().is_loopback()) {
    spdlog::warn(
        "This machine's name stands for {}, where brokers on other machines cannot reach it; set "
        "--advertise-host",
        own->address().to_string());
  }
  return own->address().to_string();
}

void StopForLackOfLogin() {
  spdlog::error(
      "A broker with a login has joined the cluster, and this one would let every caller do "
      "everything; start it again with the same admin-key");
  std::ignore = std::raise(SIGTERM);
}

}  // namespace

absl::StatusOr<std::unique_ptr<cluster::Cluster>> MakeCluster(const Settings& settings,
                                                              AsioRuntime& runtime, Broker& broker,
                                                              MethodTable& methods) {
  if (!settings.is_clustered()) return nullptr;
  const std::string& host = settings.peer_host.empty() ? settings.host : settings.peer_host;
  TIDINGS_ASSIGN_OR_RETURN(const auto address,
                           ResolveHost(runtime.io(), host, settings.peer_port, "--peer-listen"));
  TIDINGS_ASSIGN_OR_RETURN(std::string advertised,
                           AdvertisedHost(runtime.io(), settings, address.address()));
  return cluster::Cluster::Make(runtime, broker, methods,
                                {address, std::move(advertised), settings.lease,
                                 settings.requires_login(), StopForLackOfLogin});
}

}  // namespace tidings
