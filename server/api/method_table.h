#pragma once

#include <absl/container/node_hash_map.h>

#include <string>
#include <vector>

#include "server/access/account_admin.h"
#include "server/api/declared_methods.h"
#include "server/api/dev_methods.h"
#include "server/api/gatekeeper.h"
#include "server/rest/front.h"
#include "server/rpc/call.h"

namespace tidings {

// Every method that the broker serves, with its handler, its limits and its REST routes. Each
// also needs a rule in access_rules.cc. Thread-safe.
class MethodTable {
 public:
  // Without `gatekeeper` there is no login, and every caller may do everything. Only --dev has a
  // `dev_clock`.
  MethodTable(Broker& broker, const Runtime& runtime, Gatekeeper* gatekeeper = nullptr,
              SkippingRuntime* dev_clock = nullptr);

  // Blocks until no handler has work on a thread of its own. Call it once no more calls can come.
  void Stop() {
    accounts_.Stop();
    declared_.Stop();
  }

  // Takes a path like "/google.pubsub.v1.Publisher/Publish". Null if there is no such method.
  const rpc::Route* Find(std::string_view path) const;

  // By path, for a cluster to put itself in front of. Change them only before the first call.
  absl::node_hash_map<std::string, rpc::Route>& routes() { return routes_; }

  const rest::Bindings& rest_bindings() const { return rest_bindings_; }

 private:
  // How a method is reached by REST.
  struct Rest {
    std::string_view verb;
    std::string path;
    std::string_view name_field;
    std::string_view body_field;
    std::string_view prefix = "/v1/projects/*";  // Of the path.
  };

  // A route outside any project, whose `path` is whole.
  static Rest AtRoot(std::string_view verb, std::string path, std::string_view name_field = {}) {
    return {.verb = verb, .path = std::move(path), .name_field = name_field, .prefix = ""};
  }

  void AddPublisher(Broker& broker);
  void AddSubscriber(Broker& broker, const Runtime& runtime);
  void AddSchemaService(Broker& broker);
  void AddIamPolicy(Broker& broker);
  void AddExtensions(Broker& broker);
  void AddAccounts();
  void AddDeclaredAndDev();
  void AddIntrospection(const Store& store, const Runtime& runtime);

  // Takes the method's full name, and the rest from its descriptor.
  rpc::Route& Add(const std::string& method, rpc::HandlerFactory start,
                  const std::vector<Rest>& rest_routes = {});
  rpc::Route& Add(const std::string& method, Serving serving,
                  const std::vector<Rest>& rest_routes = {});

  MemoryBudget& memory_;
  Gatekeeper* const gatekeeper_;
  AccountAdmin accounts_;
  DeclaredMethods declared_;
  DevMethods dev_;
  absl::node_hash_map<std::string, rpc::Route> routes_;
  rest::Bindings rest_bindings_;
  std::vector<Serving> servings_;  // Routes refer to what they own.
  std::vector<std::string> services_;
};

}  // namespace tidings
