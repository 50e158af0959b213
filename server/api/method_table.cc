#include "server/api/method_table.h"

#include <algorithm>

#include "core/check.h"
#include "server/api/introspection.h"
#include "server/api/message_methods.h"
#include "server/api/pull_call.h"
#include "server/api/streaming_pull_call.h"
#include "server/resource/limits.h"

namespace tidings {
namespace {

constexpr std::size_t kDefaultMaxRequestBytes = 1 << 20;
constexpr std::size_t kMaxStreamRequestBytes = 4 << 20;

template <typename Response>
void RespondWith(absl::StatusOr<Response> response, UnaryReply& reply) {
  if (!response.ok()) return reply(response.status());
  reply(ResponseEncoder([response = *std::move(response)] { return EncodeResponse(response); }));
}

template <typename Request, typename Serve>
rpc::HandlerFactory ServeParsed(Serve serve) {
  return ServeUnary([serve](const Bytes& bytes, UnaryReply reply) {
    Request request;
    if (absl::Status status = ParseRequest(bytes, request); !status.ok())
      return reply(std::move(status));
    serve(request, std::move(reply));
  });
}

template <typename Owner, typename Request, typename Response>
rpc::HandlerFactory Serve(Owner& owner,
                          void (Owner::*method)(const Request&, Admin::Respond<Response>)) {
  return ServeParsed<Request>([&owner, method](const Request& request, UnaryReply reply) {
    (owner.*method)(request, [reply = std::move(reply)](absl::StatusOr<Response> response) mutable {
      RespondWith(std::move(response), reply);
    });
  });
}

template <typename Request, typename Response>
rpc::HandlerFactory Serve(const Directory& directory,
                          absl::StatusOr<Response> (Directory::*method)(const Request&) const) {
  return ServeParsed<Request>([&directory, method](const Request& request, UnaryReply reply) {
    RespondWith((directory.*method)(request), reply);
  });
}

rpc::HandlerFactory Serve(Broker& broker, void (*method)(Broker&, const Bytes&, UnaryReply)) {
  return ServeUnary(std::bind_front(method, std::ref(broker)));
}

}  // namespace

MethodTable::MethodTable(Broker& broker, const Runtime& runtime, RequestBudgets& budgets)
    : budgets_(budgets) {
  Admin& admin = broker.admin();
  const Directory& directory = broker.directory();

  const std::string publisher = "google.pubsub.v1.Publisher.";
  Add(publisher + "CreateTopic", Serve(admin, &Admin::CreateTopic));
  Add(publisher + "UpdateTopic", Serve(admin, &Admin::UpdateTopic));
  Add(publisher + "DeleteTopic", Serve(admin, &Admin::DeleteTopic));
  Add(publisher + "DetachSubscription", Serve(admin, &Admin::DetachSubscription));
  Add(publisher + "GetTopic", Serve(directory, &Directory::GetTopic));
  Add(publisher + "ListTopics", Serve(directory, &Directory::ListTopics));
  Add(publisher + "ListTopicSubscriptions", Serve(directory, &Directory::ListTopicSubscriptions));
  Add(publisher + "ListTopicSnapshots", Serve(directory, &Directory::ListTopicSnapshots));
  rpc::Route& publish = Add(publisher + "Publish", Serve(broker, ServePublish));
  publish.max_request_bytes = kMaxPublishRequestBytes;
  publish.request_budget = &budgets.publishes;

  const std::string subscriber = "google.pubsub.v1.Subscriber.";
  Add(subscriber + "CreateSubscription", Serve(admin, &Admin::CreateSubscription));
  Add(subscriber + "UpdateSubscription", Serve(admin, &Admin::UpdateSubscription));
  Add(subscriber + "ModifyPushConfig", Serve(admin, &Admin::ModifyPushConfig));
  Add(subscriber + "DeleteSubscription", Serve(admin, &Admin::DeleteSubscription));
  Add(subscriber + "GetSubscription", Serve(directory, &Directory::GetSubscription));
  Add(subscriber + "ListSubscriptions", Serve(directory, &Directory::ListSubscriptions));
  Add(subscriber + "CreateSnapshot", Serve(admin, &Admin::CreateSnapshot));
  Add(subscriber + "UpdateSnapshot", Serve(admin, &Admin::UpdateSnapshot));
  Add(subscriber + "DeleteSnapshot", Serve(admin, &Admin::DeleteSnapshot));
  Add(subscriber + "GetSnapshot", Serve(directory, &Directory::GetSnapshot));
  Add(subscriber + "ListSnapshots", Serve(directory, &Directory::ListSnapshots));
  Add(subscriber + "Seek", Serve(broker, &Broker::Seek));
  Add(subscriber + "Pull", ServePull(broker, runtime));
  Add(subscriber + "StreamingPull", ServeStreamingPull(broker)).max_request_bytes =
      kMaxStreamRequestBytes;
  Add(subscriber + "Acknowledge", Serve(broker, ServeAcknowledge)).max_request_bytes =
      kMaxAckRequestBytes;
  Add(subscriber + "ModifyAckDeadline", Serve(broker, ServeModifyAckDeadline)).max_request_bytes =
      kMaxAckRequestBytes;

  Add("grpc.health.v1.Health.Check", ServeUnary(HealthCheckMethod(services_)));
  Add("grpc.health.v1.Health.Watch", ServeHealthWatch(services_));
  // The older version of reflection differs only in its name.
  const rpc::Route reflection =
      Add("grpc.reflection.v1.ServerReflection.ServerReflectionInfo", ServeReflection(services_));
  routes_["/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"] = reflection;
}

const rpc::Route* MethodTable::Find(std::string_view path) const {
  const auto found = routes_.find(ToAbsl(path));
  return found == routes_.end() ? nullptr : &found->second;
}

rpc::Route& MethodTable::Add(const std::string& method, rpc::HandlerFactory start) {
  const auto* descriptor =
      google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(method);
  TIDINGS_CHECK(descriptor != nullptr);
  const std::string& service = descriptor->service()->full_name();
  if (std::ranges::count(services_, service) == 0) services_.push_back(service);
  return routes_[fmt::format("/{}/{}", service, descriptor->name())] = {
             descriptor->client_streaming(), kDefaultMaxRequestBytes, &budgets_.others,
             std::move(start)};
}

}  // namespace tidings
