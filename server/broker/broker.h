#pragma once

#include <atomic>

#include "server/broker/admin.h"
#include "server/broker/directory.h"
#include "server/broker/policy_admin.h"
#include "server/broker/schema_admin.h"
#include "server/broker/transform_gate.h"
#include "server/topic/consumer.h"
#include "server/topic/seek_target.h"

namespace tidings {

class ConsumerRelay;
class Peers;
class Subscription;
class Transformer;

// One consumer's place on a subscription. Thread-safe. Its calls do nothing once the consumer has
// ended, and it does not end by itself: call Close().
class Session {
 public:
  Session(TopicHosts& hosts, RecordPtr subscription, ConsumerId id,
          std::weak_ptr<ConsumerRelay> relay = {})
      : hosts_(&hosts), subscription_(std::move(subscription)), id_(id), relay_(std::move(relay)) {}

  // The transport has taken a delivery, and can take another.
  void Credit() const;
  void SetAckDeadline(Duration deadline) const;
  void Close() const;

  // As Close(), but messages that are being transformed are still delivered.
  void EndWait() const;

 private:
  friend class ConsumerRelay;

  void Run(Callback<Subscription&> task) const;

  TopicHosts* hosts_;
  RecordPtr subscription_;
  ConsumerId id_;
  std::weak_ptr<ConsumerRelay> relay_;
};

// Pub/Sub, without a network: topics, subscriptions, snapshots and schemas on a store.
//
// Thread-safe. Replies come on any thread and must not block. A reply that tells of a change comes
// only once the change is durable.
class Broker {
 public:
  struct Options {
    std::shared_ptr<MemoryBudget> memory = std::make_shared<MemoryBudget>();
    std::size_t cache_bytes = kNoByteLimit;  // To have less than its share.
    Leniency leniency = Leniency::kStrict;
    std::string region;
    net::OutboundPolicy push_policy;
    Transformer* transformer = nullptr;  // Needed once a resource has transforms.
  };

  struct SeekPlan {
    RecordPtr subscription;
    SeekTarget target;
  };

  Broker(Runtime& runtime, Store& store, Options options);

  // Makes it one broker of a cluster. Call it before Start().
  void SetPeers(Peers& peers);

  // Other calls must wait for an OK.
  void Start(Callback<absl::Status> done);

  // Abandons the work in hand. After `done`, destroy the store, let the runtime run out of tasks,
  // and then destroy the broker.
  void Stop(Task done) { hosts_.Stop(std::move(done)); }

  // Stops the topics whose keys it lacks, and lets the others go on. Give the first before Start().
  void SetKeyring(KeyringPtr keyring);

  ResourceEditor& editor() { return editor_; }
  Admin& admin() { return admin_; }
  SchemaAdmin& schemas() { return schemas_; }
  PolicyAdmin& policies() { return policies_; }
  const Directory& directory() const { return directory_; }
  const Catalog& catalog() const { return catalog_; }
  Catalog& catalog() { return catalog_; }
  Peers* peers() const { return peers_; }  // Null unless it is in a cluster.
  IdPool& ids() { return ids_; }
  SchemaGate& schema_gate() { return schema_gate_; }
  Store& store() { return services_.store; }
  const Site& site() const { return site_; }
  const BatchCache& cache() const { return cache_; }
  MemoryBudget& memory() const { return *memory_; }
  TopicHosts& hosts() { return hosts_; }
  Runtime& runtime() const { return services_.runtime; }
  Transformer& transformer() const { return *transformer_; }
  Leniency leniency() const { return leniency_; }

  // Checks the name, and that the topic exists.
  absl::StatusOr<RecordPtr> FindTopic(std::string_view name) const;

  void Publish(const CatalogRecord& topic, Publication publication, PublishReply answer);

  // For what one topic sends to another, wherever that is. AppendHere() requires it to be here.
  void Append(PartitionId topic, Publication publication, PublishReply reply);
  void AppendHere(PartitionId topic, Publication publication, PublishReply reply);

  // Checks the name, and that the subscription exists and is not detached.
  absl::StatusOr<RecordPtr> FindSubscription(std::string_view name) const;

  void WatchSubscriptions(Catalog::Watcher watcher) {
    catalog_.WatchSubscriptions(std::move(watcher));
  }

  void WatchAccess(std::function<void()> watcher) { catalog_.WatchAccess(std::move(watcher)); }

  Session AddConsumer(const RecordPtr& subscription, Consumer consumer);
  void ChangeLeases(const RecordPtr& subscription, LeaseChange change, LeaseChangeReply reply);
  void NoteSinkError(const RecordPtr& subscription, std::string message);

  // Shows in the subscription's `state`, and an error in its statistics too.
  void NoteExportHealth(const RecordPtr& subscription, const absl::Status& health);

  // Checks the request, and that all that it names exists.
  absl::StatusOr<SeekPlan> PlanSeek(const pubsub::SeekRequest& request) const;
  void Seek(const pubsub::SeekRequest& request, Admin::Respond<pubsub::SeekResponse> respond);

 private:
  friend class ConsumerRelay;
  friend class TransformGate;

  // These come after the topic's transforms, and before the subscription's.
  void PublishAsIs(const CatalogRecord& topic, Publication publication, PublishReply reply);
  void Attach(const RecordPtr& subscription, ConsumerId id, Consumer consumer);

  const std::shared_ptr<MemoryBudget> memory_;
  Transformer* const transformer_;
  const Leniency leniency_;
  Peers* peers_ = nullptr;
  Catalog catalog_{memory_->resources};
  BatchCache cache_;
  IdPool ids_;
  Site site_;
  TopicServices services_;
  TopicHosts hosts_{services_, catalog_};
  ResourceEditor editor_{catalog_, hosts_, services_};
  Admin admin_;
  SchemaGate schema_gate_{catalog_};
  SchemaAdmin schemas_{catalog_, editor_, schema_gate_, services_.runtime};
  PolicyAdmin policies_;
  Directory directory_{catalog_};
  TransformGate transform_gate_{*this};
  std::atomic<std::uint64_t> last_consumer_ = 0;
};

}  // namespace tidings
