#include "server/operations/backlog_meter.h"
#include "server/operations/on_topic.h"
#include "server/resource/durations.h"
#include "server/resource/timestamps.h"

namespace tidings {
namespace {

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
  if (const auto& error = activity.last_sink_error) {
    statistics.mutable_last_push_error()->set_message(error->message);
    *statistics.mutable_last_push_error()->mutable_time() = ToTimestamp(error->time);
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
  auto statistics = std::make_shared<v1::Statistics>();
  statistics->set_subscription(NameOf(record->resource));
  statistics->set_topic(broker.catalog().Shown(record->resource).subscription().topic());
  auto measure = [statistics](Topic& topic, Subscription& subscription,
                              Respond<v1::Statistics> reply) {
    AddCounters(subscription, *statistics);
    statistics->set_topic_messages(ValueOf(topic.context().log.durable_end()));
    MeasureBacklog(topic, subscription,
                   [statistics, now = topic.context().now().wall,
                    done = RespondWhenDurable(topic, statistics, std::move(reply))](
                       const absl::StatusOr<BacklogSize>& size) mutable {
                     if (size.ok()) AddSize(*size, now, *statistics);
                     done(size.status());
                   });
  };
  OnSubscription<v1::Statistics>(broker, record, std::move(respond), std::move(measure));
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
    Gather(broker, records[i],
           [page, i](absl::StatusOr<v1::Statistics> row) { page->rows[i] = std::move(row); });
  }
}

}  // namespace tidings
