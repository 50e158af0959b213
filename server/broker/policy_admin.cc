#include "server/broker/policy_admin.h"

namespace tidings {

absl::StatusOr<iam::Policy> PolicyAdmin::GetIamPolicy(
    const iam::GetIamPolicyRequest& request) const {
  const int version = request.options().requested_policy_version();
  if (version != 0 && version != 1 && version != 3) {
    return InvalidArgument("options.requested_policy_version is {}; use 0, 1 or 3", version);
  }
  TIDINGS_ASSIGN_OR_RETURN(const RecordPtr record, Find(request.resource()));
  return ShownPolicy(record->resource.policy());
}

void PolicyAdmin::SetIamPolicy(const iam::SetIamPolicyRequest& request,
                               Reply<absl::StatusOr<iam::Policy>> respond) {
  const absl::StatusOr<ResourceKind> kind = KindOfResource(request.resource());
  if (!kind.ok()) return respond(kind.status());
  absl::StatusOr<iam::Policy> policy = NewPolicy(*kind, request, runtime_.RandomBits(), leniency_);
  if (!policy.ok()) return respond(policy.status());
  auto edit = [etag = request.policy().etag(),
               policy = *std::move(policy)](stored::Resource& resource) {
    TIDINGS_RETURN_IF_ERROR(CheckEtag(etag, resource.policy()));
    *resource.mutable_policy() = policy;
    return absl::OkStatus();
  };
  editor_.Update(*kind, request.resource(), std::move(edit),
                 AnswerWith(std::move(respond),
                            [](const stored::Resource& resource) { return resource.policy(); }));
}

absl::StatusOr<iam::TestIamPermissionsResponse> PolicyAdmin::TestIamPermissions(
    const iam::TestIamPermissionsRequest& request) const {
  TIDINGS_RETURN_IF_ERROR(CheckPermissionNames(request));
  TIDINGS_RETURN_IF_ERROR(Find(request.resource()).status());
  iam::TestIamPermissionsResponse response;
  *response.mutable_permissions() = request.permissions();
  return response;
}

absl::StatusOr<RecordPtr> PolicyAdmin::Find(const std::string& name) const {
  TIDINGS_ASSIGN_OR_RETURN(const ResourceKind kind, KindOfResource(name));
  return catalog_.Get(kind, name, "resource");
}

}  // namespace tidings
