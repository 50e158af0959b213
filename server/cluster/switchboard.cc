#include "server/cluster/switchboard.h"

#include <algorithm>

#include "server/cluster/misdirected.h"

namespace tidings::cluster {
namespace {

bool IsOneOf(std::string_view path, std::initializer_list<std::string_view> methods) {
  return std::ranges::count(methods, path.substr(path.rfind('/') + 1)) > 0;
}

// Each names its topic or subscription in field 1. All other methods need only the catalog, or go
// through Peers.
bool IsServedByOwner(std::string_view path) {
  if (path.starts_with("/tidings.v1.Operator/")) return !IsOneOf(path, {"ListStatistics"});
  return IsOneOf(path, {"Publish", "StreamingPublish", "Pull", "StreamingPull", "Acknowledge",
                        "ModifyAckDeadline", "GiveBack", "Seek"});
}

// These must show that the store is down.
bool IsServedWithoutLease(std::string_view path) {
  return path.starts_with("/grpc.health.") || path.starts_with("/tidings.v1.Metrics/");
}

absl::StatusOr<rpc::HandlerFactory> Admit(const rpc::Route& route, const rpc::Visitor& visitor) {
  if (route.admit) return route.admit(visitor);
  return std::cref(route.start);
}

}  // namespace

void Switchboard::TakeOver(absl::node_hash_map<std::string, rpc::Route>& routes) {
  MemoryBudget& memory = broker_.memory();
  for (auto& [path, route] : routes) {
    if (IsServedByOwner(path)) {
      const bool delivers = IsOneOf(path, {"Pull", "StreamingPull"});
      const OwnedMethod& method =
          methods_[path] = {path, route, std::bind_front(&Switchboard::PartitionNamedIn, this),
                            delivers || route.client_streams, delivers};
      OpenToPeers(method, route.request_budget == &memory.publishes ? memory.forwarded_publishes
                          : route.work_bytes > 0                    ? *route.request_budget
                                                                    : memory.forwarded_others);
      SendToOwner(method, route);
    }
    if (!IsServedWithoutLease(path)) RequireLease(route);
  }
}

const OwnedMethod& Switchboard::AddPeerMethod(std::string_view name, ByteBudget& budget,
                                              UnaryMethod serve, PartitionOf partition_of) {
  constexpr std::size_t kMaxRequestBytes = 64 << 20;  // Far above any record or batch.
  const std::string path = fmt::format("/tidings.peer.Peer/{}", name);
  const OwnedMethod& method = methods_[path] = {
      path,
      {.max_request_bytes = kMaxRequestBytes, .start = ServeUnary(std::move(serve))},
      std::move(partition_of)};
  OpenToPeers(method, budget);
  return method;
}

const rpc::Route* Switchboard::FindForPeer(std::string_view path) const {
  const auto found = peer_routes_.find(ToAbsl(path));
  return found == peer_routes_.end() ? nullptr : &found->second;
}

// It comes before the login, as a catalog that is behind would judge tokens wrongly.
void Switchboard::RequireLease(rpc::Route& route) const {
  route.admit = [&membership = routing_.membership, inner = route](
                    const rpc::Visitor& visitor) -> absl::StatusOr<rpc::HandlerFactory> {
    if (!membership.holds_lease()) return NoLease();
    return Admit(inner, visitor);
  };
}

// Signing in here too keeps strangers from the memory that requests take.
void Switchboard::SendToOwner(const OwnedMethod& method, rpc::Route& route) const {
  route.admit = [&routing = routing_,
                 &method](const rpc::Visitor& visitor) -> absl::StatusOr<rpc::HandlerFactory> {
    TIDINGS_ASSIGN_OR_RETURN(rpc::HandlerFactory start, Admit(method.route, visitor));
    Caller caller{std::string(visitor.authorization), std::string(visitor.peer)};
    return std::bind_front(RouteToOwner, std::ref(routing), std::cref(method), std::move(caller),
                           std::move(start));
  };
}

void Switchboard::OpenToPeers(const OwnedMethod& method, ByteBudget& budget) {
  rpc::Route& route = peer_routes_[method.path] = method.route;
  route.request_budget = &budget;
  route.admit = [&routing = routing_,
                 &method](const rpc::Visitor& broker) -> absl::StatusOr<rpc::HandlerFactory> {
    if (!routing.membership.holds_lease()) return Misdirected();
    TIDINGS_ASSIGN_OR_RETURN(rpc::HandlerFactory start,
                             Admit(method.route, {broker.authorization, broker.on_behalf_of}));
    return std::bind_front(ServeAsOwner, std::ref(routing), std::cref(method), std::move(start));
  };
}

std::optional<PartitionId> Switchboard::PartitionNamedIn(const Bytes& request) const {
  const RecordPtr record = broker_.catalog().Find(ScanName(request.view()).name);
  return record ? std::optional(record->partition()) : std::nullopt;
}

}  // namespace tidings::cluster
