#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "server/rpc/call.h"

namespace tidings {

class Broker;

// The memory for requests that are being read or served. Publishes have a share of their own, so
// that a flood of them keeps no ack or admin call waiting.
struct RequestBudgets {
  ByteBudget publishes{48 << 20};
  ByteBudget others{24 << 20};
  ByteBudget waiting_room{48 << 20};
};

// Every method that the broker serves, with its handler and limits. Thread-safe.
class MethodTable {
 public:
  MethodTable(Broker& broker, const Runtime& runtime, RequestBudgets& budgets);

  // Takes a path like "/google.pubsub.v1.Publisher/Publish". Null if there is no such method.
  const rpc::Route* Find(std::string_view path) const;

 private:
  // Takes the method's full name, and the rest from its descriptor.
  rpc::Route& Add(const std::string& method, rpc::HandlerFactory start);

  RequestBudgets& budgets_;
  absl::flat_hash_map<std::string, rpc::Route> routes_;
  std::vector<std::string> services_;
};

}  // namespace tidings
