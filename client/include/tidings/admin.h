#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tidings/accounts.h"
#include "tidings/backlog.h"
#include "tidings/client.h"
#include "tidings/cluster.h"
#include "tidings/declared.h"
#include "tidings/resources.h"
#include "tidings/transforms.h"

namespace tidings::inline client_v1 {

struct Backup {
  std::uint32_t id = 0;
  std::chrono::system_clock::time_point create_time;
  std::int64_t size_bytes = 0;  // With the files that it shares with other backups.
};

// Manages resources and backlogs. Get one from Client::MakeAdmin().
//
//   tidings::Admin admin = client.MakeAdmin();
//   admin.CreateTopic({.name = "orders"});
//   admin.CreateSubscription({.name = "billing", .topic = "orders"});
//
// Names are ids in the client's project, or full names. Lists are whole, however many pages they
// take. Every call blocks until the broker answers. One that only reads, or that sets a value, is
// tried again while the broker is unavailable. Any other is sent once, since a repeat could do the
// work twice or misreport it: after UNAVAILABLE or DEADLINE_EXCEEDED it may or may not have acted.
//
// Thread-safe, and cheap to copy. It may outlive its client.
class Admin {
 public:
  // Fails with UNAVAILABLE if no connection to the broker can be had. A try to connect that gets
  // no answer at all is given up after `timeout`.
  absl::Status CheckReachable(std::chrono::milliseconds timeout) const;

  // Topics. An update changes `fields` of the named resource to their values in the argument, and
  // nothing else. Deleting a topic leaves its subscriptions, with their backlogs.
  absl::StatusOr<Topic> CreateTopic(const Topic& topic) const;
  absl::StatusOr<Topic> GetTopic(std::string_view name) const;
  absl::StatusOr<std::vector<Topic>> ListTopics() const;
  absl::StatusOr<Topic> UpdateTopic(const Topic& topic,
                                    const std::vector<TopicField>& fields) const;
  absl::Status DeleteTopic(std::string_view name) const;

  // The names of what belongs to a topic, in any project.
  absl::StatusOr<std::vector<std::string>> ListTopicSubscriptions(std::string_view topic) const;
  absl::StatusOr<std::vector<std::string>> ListTopicSnapshots(std::string_view topic) const;

  // Subscriptions.
  absl::StatusOr<Subscription> CreateSubscription(const Subscription& subscription) const;
  absl::StatusOr<Subscription> GetSubscription(std::string_view name) const;
  absl::StatusOr<std::vector<Subscription>> ListSubscriptions() const;
  absl::StatusOr<Subscription> UpdateSubscription(
      const Subscription& subscription, const std::vector<SubscriptionField>& fields) const;
  absl::Status DeleteSubscription(std::string_view name) const;

  // Cuts a subscription off from its topic for good, and drops its messages.
  absl::Status DetachSubscription(std::string_view name) const;

  // Makes the backlog what is retained from a time on, or what a snapshot holds.
  absl::Status Seek(std::string_view subscription, const SeekTarget& target) const;

  // Snapshots.
  absl::StatusOr<Snapshot> CreateSnapshot(std::string_view name, std::string_view subscription,
                                          const Labels& labels = {}) const;
  absl::StatusOr<Snapshot> GetSnapshot(std::string_view name) const;
  absl::StatusOr<std::vector<Snapshot>> ListSnapshots() const;
  absl::StatusOr<Snapshot> UpdateSnapshotLabels(std::string_view name, const Labels& labels) const;
  absl::Status DeleteSnapshot(std::string_view name) const;

  // Schemas. "ID@REVISION" names a revision, and a bare id the newest. Lists leave out definitions.
  absl::StatusOr<Schema> CreateSchema(const Schema& schema) const;
  absl::StatusOr<Schema> GetSchema(std::string_view name) const;
  absl::StatusOr<std::vector<Schema>> ListSchemas() const;
  absl::Status DeleteSchema(std::string_view name) const;

  // Revisions, newest first. A commit adds one, and a rollback adds a copy of an earlier one.
  absl::StatusOr<std::vector<Schema>> ListSchemaRevisions(std::string_view name) const;
  absl::StatusOr<Schema> CommitSchema(const Schema& schema) const;
  absl::StatusOr<Schema> RollbackSchema(std::string_view name, std::string_view revision_id) const;
  absl::Status DeleteSchemaRevision(std::string_view name, std::string_view revision_id) const;

  // INVALID_ARGUMENT says what is wrong. ValidateMessage() uses the definition of `schema`, or if
  // it has none, the stored schema of its name.
  absl::Status ValidateSchema(const Schema& schema) const;
  absl::Status ValidateMessage(const Schema& schema, std::string_view data,
                               Encoding encoding) const;

  // Access policies. TestIamPermissions() returns those of `permissions` that the caller holds.
  absl::StatusOr<IamPolicy> GetIamPolicy(ResourceKind kind, std::string_view name) const;
  absl::StatusOr<IamPolicy> SetIamPolicy(ResourceKind kind, std::string_view name,
                                         const IamPolicy& policy) const;
  absl::StatusOr<std::vector<std::string>> TestIamPermissions(
      ResourceKind kind, std::string_view name, const std::vector<std::string>& permissions) const;

  // Only Tidings serves the rest. Other servers answer UNIMPLEMENTED.

  // Makes the broker match the text of a file of resources. On any mistake nothing changes, and the
  // error has a line for each.
  absl::StatusOr<AppliedResources> ApplyResources(std::string_view file,
                                                  const ApplyOptions& options = {}) const;
  absl::StatusOr<ExportedResources> ExportResources(const ExportOptions& options = {}) const;

  // For tests, and only under tidingsd --dev. The first deletes all in the client's project, and
  // returns how many resources that was. The second returns once all that fell due has happened.
  absl::StatusOr<int> ResetProject() const;
  absl::Status AdvanceClock(std::chrono::milliseconds duration) const;

  // The first fails as creating a topic with the transform would. The second publishes nothing, and
  // gives a result for each enabled step, up to the first that drops or fails the message.
  absl::Status ValidateMessageTransform(const MessageTransform& transform) const;
  absl::StatusOr<std::vector<TransformResult>> TestMessageTransforms(const TransformSource& source,
                                                                     const Message& message) const;

  // Exact at the time of the call.
  absl::StatusOr<Statistics> GetStatistics(std::string_view subscription) const;
  absl::StatusOr<std::vector<Statistics>> ListStatistics() const;

  // Shows `visit` a backlog, or what a topic retains, oldest first, until it returns false. Nothing
  // is leased, and one page is held at a time.
  using PeekVisitor = std::function<bool(PeekedMessage)>;
  absl::Status PeekSubscription(std::string_view name, const PeekOptions& options,
                                const PeekVisitor& visit) const;
  absl::Status PeekTopic(std::string_view name, const PeekOptions& options,
                         const PeekVisitor& visit) const;

  // Take messages out of a backlog, leased or not, and return how many. To purge it, acknowledge
  // AllMessages. After an error, part may be done.
  absl::StatusOr<std::int64_t> AcknowledgeMessages(std::string_view subscription,
                                                   const Choice& choice,
                                                   const SettleOptions& options = {}) const;
  absl::StatusOr<std::int64_t> DeadLetterMessages(std::string_view subscription,
                                                  const Choice& choice,
                                                  const SettleOptions& options = {}) const;

  // Takes dead letters from a subscription of a dead-letter topic, and returns each to the
  // subscription that gave it up, and to no other.
  absl::StatusOr<RedriveResult> Redrive(std::string_view subscription, const Choice& choice,
                                        const RedriveOptions& options = {}) const;

  // A paused subscription takes messages and acks, and delivers nothing.
  absl::Status PauseSubscription(std::string_view name) const;
  absl::Status ResumeSubscription(std::string_view name) const;

  // Says what Seek() would do now.
  absl::StatusOr<SeekPreview> PreviewSeek(std::string_view subscription,
                                          const SeekTarget& target) const;

  // Service accounts, which only a broker-wide admin may manage. Deleting one ends its keys, tokens
  // and grants, and revoking ends the streams that signed in with the credential.
  absl::StatusOr<Account> CreateAccount(const Account& account) const;
  absl::StatusOr<Account> GetAccount(std::string_view name) const;
  absl::StatusOr<std::vector<Account>> ListAccounts() const;
  absl::Status DeleteAccount(std::string_view name) const;
  absl::StatusOr<IssuedCredential> IssueKey(std::string_view account,
                                            const IssueOptions& options = {}) const;
  absl::StatusOr<IssuedCredential> IssueToken(std::string_view account,
                                              const IssueOptions& options = {}) const;
  absl::Status RevokeCredential(std::string_view account, std::string_view id) const;

  // Backups, in the broker's --backup-dir. A new one has all that was confirmed before the call.
  absl::StatusOr<Backup> CreateBackup(
      std::chrono::milliseconds timeout = std::chrono::hours(24)) const;
  absl::StatusOr<std::vector<Backup>> ListBackups() const;  // Oldest first.

  // The brokers of a cluster, and who owns what. FAILED_PRECONDITION on a broker that is in none.
  absl::StatusOr<ClusterStatus> GetClusterStatus(const ClusterStatusOptions& options = {}) const;

 private:
  friend class Client;

  explicit Admin(std::shared_ptr<Connection> connection);

  std::shared_ptr<Connection> connection_;
};

}  // namespace tidings::inline client_v1
