#pragma once

#include <deque>
#include <vector>

#include "server/topic/collector.h"
#include "server/topic/deduplicator.h"

namespace tidings {

// Turns publications into batches, in the order they came. Those that wait together share a commit,
// and small ones share a batch. Only once that is durable do publishers and subscribers hear of it.
class Appender {
 public:
  Appender(TopicContext& context, Members& members, const Retention& retention,
           Deduplicator& deduplicator, Collector& collector)
      : context_(context),
        members_(members),
        retention_(retention),
        deduplicator_(deduplicator),
        collector_(collector) {}

  void Publish(Publication publication, PublishReply reply);

 private:
  struct Pending {
    Publication publication;
    PublishReply reply;
    std::vector<MessageId> ids;
  };
  using Round = std::vector<Pending>;

  void AppendAllPending();
  Round TakeRound();
  void Append(Round round, bool deduplicates);
  void AssignIds(Pending& pending, bool deduplicates, WallTime now, MessageId& next_id);
  std::vector<Batch> MakeBatches(Round& round, MessageId first_id, WallTime now);
  void Announce(Round& round, std::vector<Batch>& batches,
                const std::vector<SubscriptionId>& matched);

  TopicContext& context_;
  Members& members_;
  const Retention& retention_;
  Deduplicator& deduplicator_;
  Collector& collector_;
  std::deque<Pending> pending_;
  bool busy_ = false;  // AppendAllPending() is posted, or waits for a look-up.
  Lifetime lifetime_;
};

}  // namespace tidings
