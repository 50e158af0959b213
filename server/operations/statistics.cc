#include "server/operations/statistics.h"

#include "server/broker/peers.h"
#include "server/operations/backlog_meter.h"
#include "server/operations/obstacle.h"
#include "server/operations/on_topic.h"
#include "server/resource/durations.h"
#include "server/resource/timestamps.h"

namespace tidings {
namespace {

std::uint64_t CountHeldDeadLetters(const Ledger& ledger) {
  std::uint64_t held = 0;
  if (!ledger.policy.counts_attempts()) return held;
  ledger.failure_counts.ForEachIn({Sequence{}, ledger.outcomes.refused_dead_letters_end},
                                  [&](SequenceRange range, int failures) {
                                    if (failures >= ledger.policy.max_attempts)
                                      held += range.size();
                                  });
  return held;
}

void AddCounters(Subscription& subscription, v1::Statistics& statistics) {
  const Ledger& ledger = subscription.ledger();
  const Activity& activity = subscription.activity();
  statistics.set_counting(!ledger.holdings.unfiltered().empty());
  statistics.set_outstanding_messages(ledger.leases.runs().sequence_count());
  statistics.set_blocked_keys(ledger.keys.blocked_count());
  statistics.set_connected_streams(subscription.CountStreams());
  statistics.set_paused(ledger.paused);
  statistics.set_delivered_messages(activity.delivered);
  statistics.set_redelivered_messages(activity.redelivered);
  statistics.set_dead_lettered_messages(ledger.dead_lettered);
  statistics.set_expired_messages(ledger.dropped_by_retention);
  statistics.set_acknowledged_messages(ledger.outcomes.acked);
  statistics.set_nacked_messages(ledger.outcomes.nacked.messages);
  statistics.set_expired_ack_deadlines(ledger.outcomes.expired.messages);
  statistics.set_held_dead_letters(CountHeldDeadLetters(ledger));
  if (const auto& error = activity.last_sink_error) {
    statistics.mutable_last_delivery_error()->set_message(error->message);
    *statistics.mutable_last_delivery_error()->mutable_time() = ToTimestamp(error->time);
  }
}

void AddSize(const BacklogSize& size, WallTime now, v1::Statistics& statistics) {
  for (const BacklogSize::Part& part : size.parts) {
    statistics.set_backlog_messages(statistics.backlog_messages() + part.messages);
    statistics.set_backlog_bytes(statistics.backlog_bytes() + part.bytes);
  }
  if (size.parts.empty()) return;
  *statistics.mutable_oldest_age() =
      ToProto(std::max(now - size.oldest_publish_time, Duration::zero()));
}

void Gather(Broker& broker, const RecordPtr& record, Respond<v1::Statistics> respond) {
  auto read = [&broker, record](Topic& topic, Subscription& subscription,
                                Respond<v1::Statistics> reply) {
    ReadStatistics(broker.catalog(), record, topic, subscription,
                   [&topic, reply = std::move(reply)](absl::StatusOr<v1::Statistics> got) mutable {
                     topic.journal().ReplyAfterCommit(std::move(reply), std::move(got));
                   });
  };
  OnSubscription<v1::Statistics>(broker, record, std::move(respond), std::move(read));
}

// Responds when the last of those who fill it lets go of it.
struct StatisticsPage {
  explicit StatisticsPage(Respond<v1::ListStatisticsResponse> reply) : respond(std::move(reply)) {}

  ~StatisticsPage() {
    for (absl::StatusOr<v1::Statistics>& row : rows) {
      if (absl::IsNotFound(row.status())) continue;  // Deleted meanwhile.
      if (!row.ok()) {
        respond(row.status());
        return;
      }
      *response.add_statistics() = *std::move(row);
    }
    respond(std::move(response));
  }

  Respond<v1::ListStatisticsResponse> respond;
  v1::ListStatisticsResponse response;
  std::vector<absl::StatusOr<v1::Statistics>> rows;
};

}  // namespace

void ReadStatistics(const Catalog& catalog, const RecordPtr& record, Topic& topic,
                    Subscription& subscription, Callback<absl::StatusOr<v1::Statistics>> done) {
  v1::Statistics counted;
  counted.set_subscription(NameOf(record->resource));
  counted.set_topic_messages(ValueOf(topic.context().log.durable_end()));
  AddCounters(subscription, counted);
  MeasureBacklog(
      topic, subscription,
      [&catalog, record, &topic, statistics = std::move(counted),
       done = std::move(done)](const absl::StatusOr<BacklogSize>& size) mutable {
        if (!size.ok()) return done(size.status());
        const Now now = topic.context().now();
        const stored::Resource shown = catalog.Shown(record->resource);
        statistics.set_topic(shown.subscription().topic());
        AddSize(*size, now.wall, statistics);
        Subscription* found = topic.FindSubscription(record->subscription_id());
        if (found == nullptr)
          return done(NoSuchResource(ResourceKind::kSubscription, statistics.subscription()));
        if (auto obstacle = FindObstacle({shown.subscription(), *found, found->activity(),
                                          topic.context().custody.stop(), *size, statistics, now}))
          *statistics.mutable_obstacle() = *std::move(obstacle);
        done(std::move(statistics));
      });
}

void GetStatistics(Broker& broker, const v1::GetStatisticsRequest& request,
                   Respond<v1::Statistics> respond) {
  const absl::StatusOr<RecordPtr> record =
      broker.catalog().Get(ResourceKind::kSubscription, request.subscription(), "subscription");
  record.ok() ? Gather(broker, *record, std::move(respond)) : respond(record.status());
}

void ListStatistics(Broker& broker, const v1::ListStatisticsRequest& request,
                    Respond<v1::ListStatisticsResponse> respond) {
  if (absl::Status status = CheckProject(request.project()); !status.ok())
    return respond(std::move(status));
  const std::string list = CollectionPrefix(ResourceKind::kSubscription, request.project());
  const absl::StatusOr<PageRequest> wanted =
      ParsePageRequest(request.page_size(), request.page_token(), list);
  if (!wanted.ok()) return respond(wanted.status());
  const std::vector<RecordPtr> records = broker.catalog().ListCollection(list, *wanted);

  const auto page = std::make_shared<StatisticsPage>(std::move(respond));
  page->rows.resize(std::min(wanted->size, records.size()));
  if (records.size() > wanted->size) {
    page->response.set_next_page_token(
        MakePageToken(list, NameOf(records[wanted->size - 1]->resource)));
  }
  for (std::size_t i = 0; i < page->rows.size(); ++i) {
    auto fill = [page, i](absl::StatusOr<v1::Statistics> row) { page->rows[i] = std::move(row); };
    broker.hosts().TenancyOf(records[i]->partition())
        ? Gather(broker, records[i], std::move(fill))
        : broker.peers()->GetStatistics(records[i]->resource, std::move(fill));
  }
}

}  // namespace tidings
