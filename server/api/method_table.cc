#include "server/api/method_table.h"

#include <algorithm>

#include "core/check.h"
#include "server/api/introspection.h"
#include "server/api/message_methods.h"
#include "server/api/method_memory.h"
#include "server/api/parsed_method.h"
#include "server/api/pull_call.h"
#include "server/api/streaming_publish_call.h"
#include "server/api/streaming_pull_call.h"
#include "server/metrics/scrape_call.h"
#include "server/operations/backups.h"
#include "server/operations/cluster_status.h"
#include "server/operations/operations.h"
#include "server/operations/projects.h"
#include "server/operations/transform_trials.h"
#include "server/resource/limits.h"

namespace tidings {
namespace {

constexpr std::size_t kDefaultMaxRequestBytes = 1 << 20;
constexpr std::size_t kMaxPublicRequestBytes = 1 << 10;
constexpr std::size_t kMaxStreamRequestBytes = 4 << 20;

template <typename Request, typename Serve>
rpc::HandlerFactory ServeParsed(Serve serve) {
  return ServeUnary(ParsedMethod<Request>(std::move(serve)));
}

template <typename Owner, typename Request, typename Response>
rpc::HandlerFactory Serve(Owner& owner,
                          void (Owner::*method)(const Request&, Admin::Respond<Response>)) {
  return ServeUnary(ParsedMethod(owner, method));
}

template <typename Owner, typename Request, typename Response>
rpc::HandlerFactory Serve(const Owner& owner,
                          absl::StatusOr<Response> (Owner::*method)(const Request&) const) {
  return ServeParsed<Request>([&owner, method](const Request& request, UnaryReply reply) {
    RespondWith((owner.*method)(request), reply);
  });
}

template <typename Request, typename Response>
rpc::HandlerFactory Serve(Broker& broker,
                          void (*method)(Broker&, const Request&, Admin::Respond<Response>)) {
  return ServeParsed<Request>([&broker, method](const Request& request, UnaryReply reply) {
    method(broker, request, EncodingInto<Response>(std::move(reply)));
  });
}

// For a handler that asks for rights itself, beyond what its rule can see in the request.
template <typename Request, typename Response, typename Method>
Serving ServeWithRights(Method method) {
  return [method](const Rights& rights) {
    return ServeParsed<Request>([method, rights](const Request& request, UnaryReply reply) {
      method(request, EncodingInto<Response>(std::move(reply)), rights);
    });
  };
}

template <typename Owner, typename Request, typename Response>
Serving Serve(Owner& owner,
              void (Owner::*method)(const Request&, Admin::Respond<Response>, const Rights&)) {
  return ServeWithRights<Request, Response>(std::bind_front(method, &owner));
}

template <typename Request, typename Response>
Serving Serve(Broker& broker,
              void (*method)(Broker&, const Request&, Admin::Respond<Response>, const Rights&)) {
  return ServeWithRights<Request, Response>(std::bind_front(method, std::ref(broker)));
}

rpc::HandlerFactory Serve(Broker& broker, void (*method)(Broker&, const Bytes&, UnaryReply)) {
  return ServeUnary(std::bind_front(method, std::ref(broker)));
}

}  // namespace

MethodTable::MethodTable(Broker& broker, const Runtime& runtime, Gatekeeper* gatekeeper,
                         SkippingRuntime* dev_clock)
    : memory_(broker.memory()),
      gatekeeper_(gatekeeper),
      accounts_(broker, runtime),
      declared_(broker),
      dev_(broker, dev_clock) {
  AddPublisher(broker);
  AddSubscriber(broker, runtime);
  AddSchemaService(broker);
  AddIamPolicy(broker);
  AddExtensions(broker);
  Add("tidings.v1.Metrics.Scrape", metrics::ServeScrape(broker, runtime),
      {AtRoot("GET", "/metrics")});
  AddAccounts();
  AddDeclaredAndDev();
  AddIntrospection(broker.store(), runtime);
}

void MethodTable::AddPublisher(Broker& broker) {
  Admin& admin = broker.admin();
  const Directory& directory = broker.directory();
  const std::string service = "google.pubsub.v1.Publisher.";
  Add(service + "CreateTopic", Serve(admin, &Admin::CreateTopic), {{"PUT", "/topics/*", "name"}});
  Add(service + "UpdateTopic", Serve(admin, &Admin::UpdateTopic),
      {{"PATCH", "/topics/*", "topic.name"}});
  Add(service + "DeleteTopic", Serve(admin, &Admin::DeleteTopic),
      {{"DELETE", "/topics/*", "topic"}});
  Add(service + "DetachSubscription", Serve(admin, &Admin::DetachSubscription),
      {{"POST", "/subscriptions/*:detach", "subscription"}});
  Add(service + "GetTopic", Serve(directory, &Directory::GetTopic),
      {{"GET", "/topics/*", "topic"}});
  Add(service + "ListTopics", Serve(directory, &Directory::ListTopics),
      {{"GET", "/topics", "project"}});
  Add(service + "ListTopicSubscriptions", Serve(directory, &Directory::ListTopicSubscriptions),
      {{"GET", "/topics/*/subscriptions", "topic"}});
  Add(service + "ListTopicSnapshots", Serve(directory, &Directory::ListTopicSnapshots),
      {{"GET", "/topics/*/snapshots", "topic"}});
  rpc::Route& publish = Add(service + "Publish", Serve(broker, ServePublish),
                            {{"POST", "/topics/*:publish", "topic"}});
  publish.max_request_bytes = kMaxPublishRequestBytes;
}

void MethodTable::AddSubscriber(Broker& broker, const Runtime& runtime) {
  Admin& admin = broker.admin();
  const Directory& directory = broker.directory();
  const std::string service = "google.pubsub.v1.Subscriber.";
  Add(service + "CreateSubscription", Serve(admin, &Admin::CreateSubscription),
      {{"PUT", "/subscriptions/*", "name"}});
  Add(service + "UpdateSubscription", Serve(admin, &Admin::UpdateSubscription),
      {{"PATCH", "/subscriptions/*", "subscription.name"}});
  Add(service + "ModifyPushConfig", Serve(admin, &Admin::ModifyPushConfig),
      {{"POST", "/subscriptions/*:modifyPushConfig", "subscription"}});
  Add(service + "DeleteSubscription", Serve(admin, &Admin::DeleteSubscription),
      {{"DELETE", "/subscriptions/*", "subscription"}});
  Add(service + "GetSubscription", Serve(directory, &Directory::GetSubscription),
      {{"GET", "/subscriptions/*", "subscription"}});
  Add(service + "ListSubscriptions", Serve(directory, &Directory::ListSubscriptions),
      {{"GET", "/subscriptions", "project"}});
  Add(service + "CreateSnapshot", Serve(admin, &Admin::CreateSnapshot),
      {{"PUT", "/snapshots/*", "name"}});
  Add(service + "UpdateSnapshot", Serve(admin, &Admin::UpdateSnapshot),
      {{"PATCH", "/snapshots/*", "snapshot.name"}});
  Add(service + "DeleteSnapshot", Serve(admin, &Admin::DeleteSnapshot),
      {{"DELETE", "/snapshots/*", "snapshot"}});
  Add(service + "GetSnapshot", Serve(directory, &Directory::GetSnapshot),
      {{"GET", "/snapshots/*", "snapshot"}});
  Add(service + "ListSnapshots", Serve(directory, &Directory::ListSnapshots),
      {{"GET", "/snapshots", "project"}});
  Add(service + "Seek", Serve(broker, &Broker::Seek),
      {{"POST", "/subscriptions/*:seek", "subscription"}});
  Add(service + "Pull", ServePull(broker, runtime),
      {{"POST", "/subscriptions/*:pull", "subscription"}});
  Add(service + "StreamingPull", ServeStreamingPull(broker)).max_request_bytes =
      kMaxStreamRequestBytes;
  Add(service + "Acknowledge", Serve(broker, ServeAcknowledge),
      {{"POST", "/subscriptions/*:acknowledge", "subscription"}})
      .max_request_bytes = kMaxAckRequestBytes;
  Add(service + "ModifyAckDeadline", Serve(broker, ServeModifyAckDeadline),
      {{"POST", "/subscriptions/*:modifyAckDeadline", "subscription"}})
      .max_request_bytes = kMaxAckRequestBytes;
}

void MethodTable::AddSchemaService(Broker& broker) {
  SchemaAdmin& schemas = broker.schemas();
  const Directory& directory = broker.directory();
  const std::string service = "google.pubsub.v1.SchemaService.";
  Add(service + "CreateSchema", Serve(schemas, &SchemaAdmin::CreateSchema),
      {{"POST", "/schemas", "parent", "schema"}});
  Add(service + "CommitSchema", Serve(schemas, &SchemaAdmin::CommitSchema),
      {{"POST", "/schemas/*:commit", "name"}});
  Add(service + "RollbackSchema", Serve(schemas, &SchemaAdmin::RollbackSchema),
      {{"POST", "/schemas/*:rollback", "name"}});
  Add(service + "DeleteSchemaRevision", Serve(schemas, &SchemaAdmin::DeleteSchemaRevision),
      {{"DELETE", "/schemas/*:deleteRevision", "name"}});
  Add(service + "DeleteSchema", Serve(schemas, &SchemaAdmin::DeleteSchema),
      {{"DELETE", "/schemas/*", "name"}});
  Add(service + "GetSchema", Serve(directory, &Directory::GetSchema),
      {{"GET", "/schemas/*", "name"}});
  Add(service + "ListSchemas", Serve(directory, &Directory::ListSchemas),
      {{"GET", "/schemas", "parent"}});
  Add(service + "ListSchemaRevisions", Serve(directory, &Directory::ListSchemaRevisions),
      {{"GET", "/schemas/*:listRevisions", "name"}});
  Add(service + "ValidateSchema", Serve(schemas, &SchemaAdmin::ValidateSchema),
      {{"POST", "/schemas:validate", "parent"}});
  rpc::Route& validate =
      Add(service + "ValidateMessage", Serve(schemas, &SchemaAdmin::ValidateMessage),
          {{"POST", "/schemas:validateMessage", "parent"}});
  validate.max_request_bytes = kMaxPublishRequestBytes;
}

void MethodTable::AddIamPolicy(Broker& broker) {
  PolicyAdmin& policies = broker.policies();
  const auto on_each_kind = [](std::string_view verb, std::string_view action) {
    std::vector<Rest> routes;
    for (const char* path : {"/topics/*", "/subscriptions/*", "/snapshots/*", "/schemas/*", ""})
      routes.push_back({verb, fmt::format("{}:{}", path, action), "resource"});
    for (const char* path : {"/v1/accounts/*", "/v1/broker"})
      routes.push_back(AtRoot(verb, fmt::format("{}:{}", path, action), "resource"));
    return routes;
  };
  const std::string service = "google.iam.v1.IAMPolicy.";
  Add(service + "GetIamPolicy", Serve(policies, &PolicyAdmin::GetIamPolicy),
      on_each_kind("GET", "getIamPolicy"));
  Add(service + "SetIamPolicy", Serve(policies, &PolicyAdmin::SetIamPolicy),
      on_each_kind("POST", "setIamPolicy"));
  Add(service + "TestIamPermissions", Serve(policies, &PolicyAdmin::TestIamPermissions),
      on_each_kind("POST", "testIamPermissions"));
}

void MethodTable::AddExtensions(Broker& broker) {
  rpc::Route& publish = Add("tidings.v1.Publisher.StreamingPublish", ServeStreamingPublish(broker));
  publish.max_request_bytes = kMaxPublishRequestBytes;
  Add("tidings.v1.Subscriber.GiveBack", Serve(broker, ServeGiveBack),
      {{"POST", "/subscriptions/*:giveBack", "subscription"}})
      .max_request_bytes = kMaxAckRequestBytes;

  const std::string service = "tidings.v1.Operator.";
  Add(service + "GetStatistics", Serve(broker, GetStatistics),
      {{"GET", "/subscriptions/*:statistics", "subscription"}});
  Add(service + "ListStatistics", Serve(broker, ListStatistics),
      {{"GET", "/subscriptions:statistics", "project"}});
  Add(service + "PeekSubscription", Serve(broker, PeekSubscription),
      {{"GET", "/subscriptions/*:peek", "name"}});
  Add(service + "PeekTopic", Serve(broker, PeekTopic), {{"GET", "/topics/*:peek", "name"}});
  Add(service + "AcknowledgeMessages", Serve(broker, AcknowledgeMessages),
      {{"POST", "/subscriptions/*:acknowledgeMessages", "subscription"}});
  Add(service + "DeadLetterMessages", Serve(broker, DeadLetterMessages),
      {{"POST", "/subscriptions/*:deadLetterMessages", "subscription"}});
  Add(service + "Redrive", Serve(broker, Redrive),
      {{"POST", "/subscriptions/*:redrive", "subscription"}});
  Add(service + "PauseSubscription", Serve(broker, PauseSubscription),
      {{"POST", "/subscriptions/*:pause", "subscription"}});
  Add(service + "ResumeSubscription", Serve(broker, ResumeSubscription),
      {{"POST", "/subscriptions/*:resume", "subscription"}});
  Add(service + "PreviewSeek", Serve(broker, PreviewSeek),
      {{"POST", "/subscriptions/*:previewSeek", "subscription"}});

  Add("tidings.v1.Projects.ListProjects", Serve(broker, ListProjects),
      {AtRoot("GET", "/v1/projects")});
  Add("tidings.v1.Transforms.ValidateMessageTransform", Serve(broker, ValidateMessageTransform),
      {{"POST", ":validateMessageTransform", "project"}});
  Add("tidings.v1.Transforms.TestMessageTransforms", Serve(broker, TestMessageTransforms),
      {{"POST", ":testMessageTransforms", "project"}})
      .max_request_bytes = kMaxPublishRequestBytes;

  Add("tidings.v1.Backups.CreateBackup", Serve(broker, CreateBackup));
  Add("tidings.v1.Backups.ListBackups", Serve(broker, ListBackups));
  Add("tidings.v1.Cluster.GetClusterStatus", Serve(broker, GetClusterStatus),
      {AtRoot("GET", "/v1/cluster")});
}

void MethodTable::AddAccounts() {
  const std::string service = "tidings.v1.Accounts.";
  Add(service + "CreateAccount", Serve(accounts_, &AccountAdmin::CreateAccount),
      {AtRoot("PUT", "/v1/accounts/*", "name")});
  Add(service + "GetAccount", Serve(accounts_, &AccountAdmin::GetAccount),
      {AtRoot("GET", "/v1/accounts/*", "name")});
  Add(service + "ListAccounts", Serve(accounts_, &AccountAdmin::ListAccounts),
      {AtRoot("GET", "/v1/accounts")});
  Add(service + "DeleteAccount", Serve(accounts_, &AccountAdmin::DeleteAccount),
      {AtRoot("DELETE", "/v1/accounts/*", "name")});
  Add(service + "IssueKey", Serve(accounts_, &AccountAdmin::IssueKey),
      {AtRoot("POST", "/v1/accounts/*:issueKey", "account")});
  Add(service + "IssueToken", Serve(accounts_, &AccountAdmin::IssueToken),
      {AtRoot("POST", "/v1/accounts/*:issueToken", "account")});
  Add(service + "RevokeCredential", Serve(accounts_, &AccountAdmin::RevokeCredential),
      {AtRoot("POST", "/v1/accounts/*:revokeCredential", "account")});
}

void MethodTable::AddDeclaredAndDev() {
  Add("tidings.v1.Declarations.ApplyResources", declared_.ServeApply(),
      {{"POST", ":applyResources", "project"}})
      .max_request_bytes = kMaxPublishRequestBytes;
  Add("tidings.v1.Declarations.ExportResources", declared_.ServeExport(),
      {{"GET", ":exportResources", "project"}});
  Add("tidings.v1.Dev.ResetProject", Serve(dev_, &DevMethods::ResetProject),
      {{"POST", ":reset", "project"}});
  Add("tidings.v1.Dev.AdvanceClock", Serve(dev_, &DevMethods::AdvanceClock),
      {AtRoot("POST", "/v1/clock:advance")});
}

void MethodTable::AddIntrospection(const Store& store, const Runtime& runtime) {
  Add("grpc.health.v1.Health.Check", ServeUnary(HealthCheckMethod(services_, store)));
  Add("grpc.health.v1.Health.Watch", ServeHealthWatch(services_, store, runtime));
  // The older version of reflection differs only in its name.
  const rpc::Route reflection =
      Add("grpc.reflection.v1.ServerReflection.ServerReflectionInfo", ServeReflection(services_));
  routes_["/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"] = reflection;
}

const rpc::Route* MethodTable::Find(std::string_view path) const {
  const auto found = routes_.find(ToAbsl(path));
  return found == routes_.end() ? nullptr : &found->second;
}

rpc::Route& MethodTable::Add(const std::string& method, rpc::HandlerFactory start,
                             const std::vector<Rest>& rest_routes) {
  // A reference, so that a call does not pay for a copy.
  Serving same_for_all = [start = std::make_shared<rpc::HandlerFactory>(std::move(start))](
                             const Rights&) { return std::cref(*start); };
  return Add(method, std::move(same_for_all), rest_routes);
}

rpc::Route& MethodTable::Add(const std::string& method, Serving serving,
                             const std::vector<Rest>& rest_routes) {
  const auto* descriptor =
      google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(method);
  TIDINGS_CHECK(descriptor != nullptr);
  const std::string& service = descriptor->service()->full_name();
  if (std::ranges::count(services_, service) == 0) services_.push_back(service);
  rpc::Route& route = routes_[fmt::format("/{}/{}", service, descriptor->name())] = {
      descriptor->client_streaming(), kDefaultMaxRequestBytes, nullptr, serving(Rights::All())};
  AssignMemory(*descriptor, memory_, route);
  const AccessRule& rule = RuleOf(*descriptor);
  if (gatekeeper_ != nullptr && rule.is_public) {
    // A stranger can keep any number of these open, so they must not share with other calls.
    route.max_request_bytes = kMaxPublicRequestBytes;
    route.request_budget = route.call_budget = &memory_.anonymous;
  } else if (gatekeeper_ != nullptr) {
    gatekeeper_->Guard(*descriptor, rule, serving, route);
  }
  servings_.push_back(std::move(serving));
  for (const auto& [verb, path, name_field, body_field, prefix] : rest_routes) {
    rest_bindings_[fmt::format("{} {}{}", verb, prefix, path)] = {descriptor, &route, name_field,
                                                                  body_field};
  }
  return route;
}

}  // namespace tidings
