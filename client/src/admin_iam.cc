// Admin's access policies.
#include "client/src/admin_calls.h"
#include "google/iam/v1/iam_policy.pb.h"
#include "tidings/admin.h"

namespace tidings::inline client_v1 {
namespace {

iam_api::Policy PolicyToProto(const IamPolicy& policy) {
  iam_api::Policy proto;
  proto.set_etag(policy.etag);
  for (const IamPolicy::Binding& binding : policy.bindings) {
    iam_api::Binding& out = *proto.add_bindings();
    out.set_role(binding.role);
    out.mutable_members()->Add(binding.members.begin(), binding.members.end());
  }
  return proto;
}

}  // namespace

IamPolicy FromProto(const iam_api::Policy& policy) {
  IamPolicy plain{.etag = policy.etag()};
  for (const iam_api::Binding& binding : policy.bindings()) {
    plain.bindings.push_back(
        {.role = binding.role(), .members = {binding.members().begin(), binding.members().end()}});
  }
  return plain;
}

absl::StatusOr<IamPolicy> Admin::GetIamPolicy(ResourceKind kind, std::string_view name) const {
  iam_api::GetIamPolicyRequest request;
  request.set_resource(FullName(*connection_, kind, name));
  return CallAndConvert<iam_api::Policy>(*connection_, "/google.iam.v1.IAMPolicy/GetIamPolicy",
                                         request, kSafeToRepeat);
}

absl::StatusOr<IamPolicy> Admin::SetIamPolicy(ResourceKind kind, std::string_view name,
                                              const IamPolicy& policy) const {
  iam_api::SetIamPolicyRequest request;
  request.set_resource(FullName(*connection_, kind, name));
  *request.mutable_policy() = PolicyToProto(policy);
  return CallAndConvert<iam_api::Policy>(*connection_, "/google.iam.v1.IAMPolicy/SetIamPolicy",
                                         request, kSendOnce);
}

absl::StatusOr<std::vector<std::string>> Admin::TestIamPermissions(
    ResourceKind kind, std::string_view name, const std::vector<std::string>& permissions) const {
  iam_api::TestIamPermissionsRequest request;
  request.set_resource(FullName(*connection_, kind, name));
  request.mutable_permissions()->Add(permissions.begin(), permissions.end());
  const auto response = connection_->Call<iam_api::TestIamPermissionsResponse>(
      "/google.iam.v1.IAMPolicy/TestIamPermissions", request, kSafeToRepeat);
  if (!response.ok()) return response.status();
  return std::vector(response->permissions().begin(), response->permissions().end());
}

}  // namespace tidings::inline client_v1
