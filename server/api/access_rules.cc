#include "server/api/access_rules.h"

#include <fmt/format.h>

#include <map>

#include "core/check.h"
#include "net/url.h"
#include "server/api/unary.h"
#include "server/broker/schema_revisions.h"
#include "server/resource/iam_policy.h"
#include "tidings/v1/accounts.pb.h"
#include "tidings/v1/metrics.pb.h"
#include "tidings/v1/tidings.pb.h"
#include "tidings/v1/transforms.pb.h"

namespace tidings {
namespace {
namespace access_rules {

using enum Permission;
using Rules = std::map<std::string, AccessRule>;

// The makers of rules.

AccessRule Public() { return {.is_public = true}; }

AccessRule SignedIn() {
  return {[](const Bytes&, Inquiry&) { return absl::OkStatus(); }};
}

AccessRule Audited(AccessRule rule) {
  rule.is_audited = true;
  return rule;
}

template <typename Response, void (*Note)(const Response&, Inquiry&)>
AccessRule AuditedWith(AccessRule rule) {
  rule.note_response = [](const absl::Cord& bytes, Inquiry& inquiry) {
    if (Response response; response.ParseFromString(std::string(bytes))) Note(response, inquiry);
  };
  return Audited(std::move(rule));
}

AccessRule Lasting(AccessRule rule) {
  rule.lasts = true;
  return rule;
}

AccessRule OnBroker(Permission permission) {
  return {[permission](const Bytes&, Inquiry& inquiry) {
    return inquiry.Require(permission, kBrokerName);
  }};
}

template <typename Request, typename Check>
AccessRule Parsing(Check check) {
  return {[check](const Bytes& bytes, Inquiry& inquiry) -> absl::Status {
            Request request;
            TIDINGS_RETURN_IF_ERROR(ParseRequest(bytes, request));
            return check(request, inquiry);
          },
          Request::descriptor()};
}

template <typename Request>
AccessRule By(absl::Status (*check)(const Request&, Inquiry&)) {
  return Parsing<Request>(check);
}

template <typename Request>
AccessRule On(Permission permission, const std::string& (Request::*name)() const) {
  return Parsing<Request>([=](const Request& request, Inquiry& inquiry) {
    return inquiry.Require(permission, (request.*name)());
  });
}

template <typename Request, typename Resource>
AccessRule OnUpdated(Permission permission, const Resource& (Request::*resource)() const) {
  return Parsing<Request>([=](const Request& request, Inquiry& inquiry) {
    inquiry.detail = fmt::to_string(fmt::join(request.update_mask().paths(), ","));
    return inquiry.Require(permission, (request.*resource)().name());
  });
}

absl::Status RequireOnRevision(Permission permission, const std::string& name, Inquiry& inquiry) {
  TIDINGS_ASSIGN_OR_RETURN(const RevisionName parts, ParseRevisionName(name, "name"));
  inquiry.detail = parts.revision;
  return inquiry.Require(permission, parts.schema);
}

template <typename Request>
AccessRule OnRevision(Permission permission) {
  return Parsing<Request>([=](const Request& request, Inquiry& inquiry) {
    return RequireOnRevision(permission, request.name(), inquiry);
  });
}

// For the requests that their handlers scan by hand.
AccessRule OnScannedName(Permission permission) {
  return {[permission](const Bytes& request, Inquiry& inquiry) {
    const auto [name, is_malformed] = ScanName(request.view());
    if (is_malformed) return InvalidArgument("the request is not well-formed Protobuf");
    return inquiry.Require(permission, name);
  }};
}

// Details for the audit log.

// The rest of the URL may hold a secret.
std::string DeliveryOf(const pubsub::PushConfig& push) {
  if (push.push_endpoint().empty()) return "pull";
  const net::Origin origin = net::OriginOf(push.push_endpoint());
  std::string text = "push to " + origin.host;
  if (!origin.port.empty()) text += ":" + origin.port;
  if (push.has_oidc_token()) text += " as " + push.oidc_token().service_account_email();
  return text;
}

void NotePush(const pubsub::Subscription& subscription, Inquiry& inquiry) {
  if (!subscription.push_config().push_endpoint().empty())
    inquiry.detail += "; " + DeliveryOf(subscription.push_config());
}

void NoteIssuedId(const v1::IssuedCredential& issued, Inquiry& inquiry) {
  inquiry.detail = issued.credential().id();
}

constexpr auto kAuditedWithPush = AuditedWith<pubsub::Subscription, NotePush>;
constexpr auto kAuditedWithId = AuditedWith<v1::IssuedCredential, NoteIssuedId>;

// The methods that need more than one permission on one name.

absl::Status ToCreateTopic(const pubsub::Topic& topic, Inquiry& inquiry) {
  TIDINGS_RETURN_IF_ERROR(inquiry.Require(kTopicsCreate, topic.name()));
  return inquiry.rights.RequireReach(pubsub::Topic(), topic);
}

// Without a name, the broker makes one in the project of the topic.
absl::Status ToSubscribe(const pubsub::Subscription& subscription, Inquiry& inquiry) {
  const std::string& name = subscription.name();
  inquiry.detail = subscription.topic();
  TIDINGS_RETURN_IF_ERROR(
      inquiry.Require(kSubscriptionsCreate,
                      name.empty() ? ProjectOf(subscription.topic()) : std::string_view(name)));
  return inquiry.rights.RequireReach(pubsub::Subscription(), subscription);
}

absl::Status ToModifyPush(const pubsub::ModifyPushConfigRequest& request, Inquiry& inquiry) {
  TIDINGS_RETURN_IF_ERROR(inquiry.Require(kSubscriptionsUpdate, request.subscription()));
  inquiry.detail = DeliveryOf(request.push_config());
  return absl::OkStatus();
}

absl::Status ToDetach(const pubsub::DetachSubscriptionRequest& request, Inquiry& inquiry) {
  inquiry.resource = request.subscription();
  return inquiry.rights.RequireOnTopicOf(kTopicsDetachSubscription, request.subscription());
}

absl::Status ToCreateSnapshot(const pubsub::CreateSnapshotRequest& request, Inquiry& inquiry) {
  const std::string& name = request.name();
  inquiry.detail = request.subscription();
  TIDINGS_RETURN_IF_ERROR(inquiry.Require(
      kSnapshotsCreate, name.empty() ? ProjectOf(request.subscription()) : std::string_view(name)));
  return inquiry.rights.Require(kSubscriptionsConsume, request.subscription());
}

absl::Status ToSeek(const pubsub::SeekRequest& request, Inquiry& inquiry) {
  TIDINGS_RETURN_IF_ERROR(inquiry.Require(kSubscriptionsConsume, request.subscription()));
  if (!request.has_snapshot()) return absl::OkStatus();
  inquiry.detail = request.snapshot();
  return inquiry.rights.Require(kSnapshotsSeek, request.snapshot());
}

// Only the first request names the subscription, and the handler refuses any later name.
absl::Status ToStreamPull(const Bytes& request, Inquiry& inquiry) {
  if (inquiry.permission) return inquiry.rights.Require(*inquiry.permission, inquiry.resource);
  return On(kSubscriptionsConsume, &pubsub::StreamingPullRequest::subscription)
      .check(request, inquiry);
}

absl::Status ToCreateSchema(const pubsub::CreateSchemaRequest& request, Inquiry& inquiry) {
  return inquiry.Require(kSchemasCreate, CollectionPrefix(ResourceKind::kSchema, request.parent()) +
                                             request.schema_id());
}

absl::Status ToValidateMessage(const pubsub::ValidateMessageRequest& request, Inquiry& inquiry) {
  TIDINGS_RETURN_IF_ERROR(inquiry.Require(kSchemasValidate, request.parent()));
  return request.has_name() ? RequireOnRevision(kSchemasGet, request.name(), inquiry)
                            : absl::OkStatus();
}

absl::Status ToGetPolicy(const iam::GetIamPolicyRequest& request, Inquiry& inquiry) {
  TIDINGS_ASSIGN_OR_RETURN(const ResourceKind kind, KindOfResource(request.resource()));
  return inquiry.Require(ToGetPolicyOf(kind), request.resource());
}

absl::Status ToSetPolicy(const iam::SetIamPolicyRequest& request, Inquiry& inquiry) {
  TIDINGS_ASSIGN_OR_RETURN(const ResourceKind kind, KindOfResource(request.resource()));
  TIDINGS_RETURN_IF_ERROR(inquiry.Require(ToSetPolicyOf(kind), request.resource()));
  std::vector<std::string> grants;
  for (const iam::Binding& binding : request.policy().bindings())
    grants.push_back(fmt::format("{}={}", binding.role(), fmt::join(binding.members(), ",")));
  inquiry.detail = grants.empty() ? "no grants" : fmt::to_string(fmt::join(grants, " "));
  return absl::OkStatus();
}

// As much as it takes to subscribe to it in its own project. The subscriber role alone reads only
// the subscriptions that it is given, and they may have filters.
absl::Status ToPeekTopic(const v1::PeekRequest& request, Inquiry& inquiry) {
  TIDINGS_RETURN_IF_ERROR(inquiry.Require(kTopicsAttachSubscription, request.name()));
  return inquiry.rights.Require(kSubscriptionsCreate, request.name());
}

absl::Status ToDeadLetter(const v1::SettleRequest& request, Inquiry& inquiry) {
  TIDINGS_RETURN_IF_ERROR(inquiry.Require(kSubscriptionsConsume, request.subscription()));
  return inquiry.rights.RequireOnDeadLetterTopicOf(kTopicsPublish, request.subscription());
}

// The handler asks again for the source of each dead letter.
absl::Status ToRedrive(const v1::RedriveRequest& request, Inquiry& inquiry) {
  TIDINGS_RETURN_IF_ERROR(inquiry.Require(kSubscriptionsConsume, request.subscription()));
  return request.source().empty()
             ? absl::OkStatus()
             : inquiry.rights.RequireOnTopicOf(kTopicsPublish, request.source());
}

// It runs code and calls models, as a topic of the project could.
absl::Status ToTestTransforms(const v1::TestMessageTransformsRequest& request, Inquiry& inquiry) {
  TIDINGS_RETURN_IF_ERROR(inquiry.Require(kTopicsCreate, request.project()));
  if (request.has_topic()) return inquiry.rights.Require(kTopicsGet, request.topic());
  return request.has_subscription()
             ? inquiry.rights.Require(kSubscriptionsGet, request.subscription())
             : absl::OkStatus();
}

absl::Status ToScrape(const v1::ScrapeRequest& request, Inquiry& inquiry) {
  if (request.project().empty()) return inquiry.Require(kMetricsRead, kBrokerName);
  const std::string project = "projects/" + request.project();
  TIDINGS_RETURN_IF_ERROR(CheckProject(project));
  return inquiry.Require(kMetricsRead, project);
}

absl::Status ToRevoke(const v1::RevokeCredentialRequest& request, Inquiry& inquiry) {
  inquiry.detail = request.id();
  return inquiry.Require(kAccountsManage, request.account());
}

// The table. Updates also ask Rights::RequireReach(), once they know what they replace.

Rules OfPublisher() {
  return {
      {"CreateTopic", Audited(By(ToCreateTopic))},
      {"UpdateTopic", Audited(OnUpdated(kTopicsUpdate, &pubsub::UpdateTopicRequest::topic))},
      {"DeleteTopic", Audited(On(kTopicsDelete, &pubsub::DeleteTopicRequest::topic))},
      {"DetachSubscription", Audited(By(ToDetach))},
      {"GetTopic", On(kTopicsGet, &pubsub::GetTopicRequest::topic)},
      {"ListTopics", On(kTopicsList, &pubsub::ListTopicsRequest::project)},
      {"ListTopicSubscriptions", On(kTopicsGet, &pubsub::ListTopicSubscriptionsRequest::topic)},
      {"ListTopicSnapshots", On(kTopicsGet, &pubsub::ListTopicSnapshotsRequest::topic)},
      {"Publish", OnScannedName(kTopicsPublish)},
  };
}

Rules OfSubscriber() {
  return {
      {"CreateSubscription", kAuditedWithPush(By(ToSubscribe))},
      {"UpdateSubscription",
       kAuditedWithPush(
           OnUpdated(kSubscriptionsUpdate, &pubsub::UpdateSubscriptionRequest::subscription))},
      {"ModifyPushConfig", Audited(By(ToModifyPush))},
      {"DeleteSubscription",
       Audited(On(kSubscriptionsDelete, &pubsub::DeleteSubscriptionRequest::subscription))},
      {"GetSubscription", On(kSubscriptionsGet, &pubsub::GetSubscriptionRequest::subscription)},
      {"ListSubscriptions", On(kSubscriptionsList, &pubsub::ListSubscriptionsRequest::project)},
      {"CreateSnapshot", Audited(By(ToCreateSnapshot))},
      {"UpdateSnapshot",
       Audited(OnUpdated(kSnapshotsUpdate, &pubsub::UpdateSnapshotRequest::snapshot))},
      {"DeleteSnapshot", Audited(On(kSnapshotsDelete, &pubsub::DeleteSnapshotRequest::snapshot))},
      {"GetSnapshot", On(kSnapshotsGet, &pubsub::GetSnapshotRequest::snapshot)},
      {"ListSnapshots", On(kSnapshotsList, &pubsub::ListSnapshotsRequest::project)},
      {"Seek", Audited(By(ToSeek))},
      {"Pull", Lasting(On(kSubscriptionsConsume, &pubsub::PullRequest::subscription))},
      {"StreamingPull", Lasting({ToStreamPull})},
      {"Acknowledge", OnScannedName(kSubscriptionsConsume)},
      {"ModifyAckDeadline", OnScannedName(kSubscriptionsConsume)},
  };
}

Rules OfSchemaService() {
  return {
      {"CreateSchema", Audited(By(ToCreateSchema))},
      {"CommitSchema", Audited(On(kSchemasCommit, &pubsub::CommitSchemaRequest::name))},
      {"RollbackSchema", Audited(On(kSchemasRollback, &pubsub::RollbackSchemaRequest::name))},
      {"DeleteSchemaRevision",
       Audited(OnRevision<pubsub::DeleteSchemaRevisionRequest>(kSchemasDelete))},
      {"DeleteSchema", Audited(On(kSchemasDelete, &pubsub::DeleteSchemaRequest::name))},
      {"GetSchema", OnRevision<pubsub::GetSchemaRequest>(kSchemasGet)},
      {"ListSchemas", On(kSchemasList, &pubsub::ListSchemasRequest::parent)},
      {"ListSchemaRevisions", On(kSchemasListRevisions, &pubsub::ListSchemaRevisionsRequest::name)},
      {"ValidateSchema", On(kSchemasValidate, &pubsub::ValidateSchemaRequest::parent)},
      {"ValidateMessage", By(ToValidateMessage)},
  };
}

Rules OfOperator() {
  return {
      {"GetStatistics", On(kMetricsRead, &v1::GetStatisticsRequest::subscription)},
      {"ListStatistics", On(kMetricsRead, &v1::ListStatisticsRequest::project)},
      // Both show payloads, so they need what it takes to receive them.
      {"PeekSubscription", Audited(On(kSubscriptionsConsume, &v1::PeekRequest::name))},
      {"PeekTopic", Audited(By(ToPeekTopic))},
      {"AcknowledgeMessages", Audited(On(kSubscriptionsConsume, &v1::SettleRequest::subscription))},
      {"DeadLetterMessages", Audited(By(ToDeadLetter))},
      {"Redrive", Audited(By(ToRedrive))},
      {"PauseSubscription", Audited(On(kSubscriptionsUpdate, &v1::PauseRequest::subscription))},
      {"ResumeSubscription", Audited(On(kSubscriptionsUpdate, &v1::PauseRequest::subscription))},
      {"PreviewSeek", By(ToSeek)},
  };
}

Rules OfAccounts() {
  return {
      {"CreateAccount", Audited(On(kAccountsManage, &v1::CreateAccountRequest::name))},
      {"GetAccount", On(kAccountsManage, &v1::AccountRequest::name)},
      {"ListAccounts", OnBroker(kAccountsManage)},
      {"DeleteAccount", Audited(On(kAccountsManage, &v1::AccountRequest::name))},
      {"IssueKey", kAuditedWithId(On(kAccountsManage, &v1::IssueKeyRequest::account))},
      {"IssueToken", kAuditedWithId(On(kAccountsManage, &v1::IssueTokenRequest::account))},
      {"RevokeCredential", Audited(By(ToRevoke))},
  };
}

std::map<std::string, Rules> ByService() {
  return {
      {"google.pubsub.v1.Publisher", OfPublisher()},
      {"google.pubsub.v1.Subscriber", OfSubscriber()},
      {"google.pubsub.v1.SchemaService", OfSchemaService()},
      {"google.iam.v1.IAMPolicy",
       {{"GetIamPolicy", By(ToGetPolicy)},
        {"SetIamPolicy", Audited(By(ToSetPolicy))},
        {"TestIamPermissions", SignedIn()}}},
      {"tidings.v1.Publisher", {{"StreamingPublish", Lasting(OnScannedName(kTopicsPublish))}}},
      {"tidings.v1.Subscriber", {{"GiveBack", OnScannedName(kSubscriptionsConsume)}}},
      {"tidings.v1.Operator", OfOperator()},
      {"tidings.v1.Transforms",
       {{"ValidateMessageTransform",
         On(kTopicsCreate, &v1::ValidateMessageTransformRequest::project)},
        {"TestMessageTransforms", By(ToTestTransforms)}}},
      {"tidings.v1.Metrics", {{"Scrape", Lasting(By(ToScrape))}}},
      {"tidings.v1.Accounts", OfAccounts()},
      {"tidings.v1.Projects", {{"ListProjects", SignedIn()}}},  // Its handler filters by rights.
      {"tidings.v1.Cluster", {{"GetClusterStatus", OnBroker(kMetricsRead)}}},
      {"tidings.v1.Backups",
       {{"CreateBackup", Audited(OnBroker(kBackupsCreate))},
        {"ListBackups", OnBroker(kBackupsList)}}},
      // Each step of these asks for what the call that it stands for needs. They can wait long
      // for their turn.
      {"tidings.v1.Declarations",
       {{"ApplyResources", Audited(Lasting(SignedIn()))},
        {"ExportResources", Lasting(SignedIn())}}},
      {"tidings.v1.Dev",
       {{"ResetProject", Audited(OnBroker(kBrokerSetIamPolicy))},
        {"AdvanceClock", Audited(OnBroker(kBrokerSetIamPolicy))}}},
      {"grpc.health.v1.Health", {{"Check", Public()}, {"Watch", Public()}}},
      {"grpc.reflection.v1.ServerReflection", {{"ServerReflectionInfo", Lasting(SignedIn())}}},
  };
}

}  // namespace access_rules
}  // namespace

absl::Status Inquiry::Require(Permission needed, std::string_view name) {
  permission = needed;
  resource = name;
  return rights.Require(needed, name);
}

const AccessRule& RuleOf(const google::protobuf::MethodDescriptor& method) {
  static const auto kByService = access_rules::ByService();
  const auto service = kByService.find(method.service()->full_name());
  const bool method_has_access_rule =
      service != kByService.end() && service->second.contains(method.name());
  TIDINGS_CHECK(method_has_access_rule);
  const AccessRule& rule = service->second.at(method.name());
  TIDINGS_CHECK(rule.reads == nullptr || rule.reads == method.input_type());
  return rule;
}

}  // namespace tidings
