#pragma once

#include "server/broker/resource_editor.h"
#include "server/resource/iam_policy.h"

namespace tidings {

// The calls of the IAM service. Policies are stored and returned; with no login, nothing enforces
// them, and every caller holds every permission. Thread-safe.
class PolicyAdmin {
 public:
  PolicyAdmin(const Catalog& catalog, ResourceEditor& editor, Runtime& runtime, Leniency leniency)
      : catalog_(catalog), editor_(editor), runtime_(runtime), leniency_(leniency) {}

  absl::StatusOr<iam::Policy> GetIamPolicy(const iam::GetIamPolicyRequest& request) const;
  void SetIamPolicy(const iam::SetIamPolicyRequest& request,
                    Reply<absl::StatusOr<iam::Policy>> respond);
  absl::StatusOr<iam::TestIamPermissionsResponse> TestIamPermissions(
      const iam::TestIamPermissionsRequest& request) const;

 private:
  absl::StatusOr<RecordPtr> Find(const std::string& name) const;

  const Catalog& catalog_;
  ResourceEditor& editor_;
  Runtime& runtime_;
  const Leniency leniency_;
};

}  // namespace tidings
