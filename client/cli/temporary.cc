#include "client/cli/temporary.h"

#include <random>

#include "client/cli/errors.h"
#include "client/cli/terminal.h"

namespace tidings::cli {
namespace {

absl::Status AfterDeletion(absl::Status outcome, const absl::Status& deletion,
                           std::string_view noun, const std::string& name) {
  if (deletion.ok() || absl::IsNotFound(deletion)) return outcome;
  Note(fmt::format("The temporary {0} is left; remove it with: tidings {0}s delete {1}", noun,
                   name));
  outcome.Update(deletion);
  return outcome;
}

}  // namespace

std::string TemporaryName(std::string_view command) {
  std::random_device random;
  return fmt::format("tidings-{}-{:08x}{:04x}", command, random(), random() & 0xFFFF);
}

absl::Status WithTemporarySubscription(const Admin& admin, Subscription subscription,
                                       const std::function<absl::Status()>& body) {
  // The least that the API allows.
  subscription.message_retention = std::chrono::minutes{10};
  subscription.expiration_ttl = std::chrono::days{1};
  TIDINGS_RETURN_IF_ERROR(admin.CreateSubscription(subscription).status());
  absl::Status outcome = body();
  return AfterDeletion(std::move(outcome), admin.DeleteSubscription(subscription.name),
                       "subscription", subscription.name);
}

absl::Status WithTemporaryTopic(const Admin& admin, const std::string& name,
                                const std::function<absl::Status()>& body) {
  TIDINGS_RETURN_IF_ERROR(admin.CreateTopic({.name = name}).status());
  absl::Status outcome = body();
  return AfterDeletion(std::move(outcome), admin.DeleteTopic(name), "topic", name);
}

}  // namespace tidings::cli
