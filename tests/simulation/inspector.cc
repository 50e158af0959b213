#include "tests/simulation/inspector.h"

#include "server/operations/operations.h"

namespace tidings::simulation {
namespace {

template <typename Request, typename Response>
absl::StatusOr<Response> CallAtRest(Stage& stage,
                                    void (*method)(Broker&, const Request&, Respond<Response>),
                                    const Request& request) {
  const auto result = std::make_shared<absl::StatusOr<Response>>(Internal("there was no answer"));
  method(stage.broker(), request,
         [result](absl::StatusOr<Response> answer) { *result = std::move(answer); });
  stage.Settle();
  stage.MayHaveHappened(Request::descriptor()->name(), result->status());
  return *result;
}

// The backlog's messages, by their numbers.
using Backlog = std::map<std::size_t, pubsub::PubsubMessage>;

absl::StatusOr<Backlog> PeekAll(Stage& stage, const std::string& name) {
  Backlog backlog;
  v1::PeekRequest request;
  request.set_name(name);
  request.set_page_size(stage.random.OneOf({3, 100}));
  do {
    TIDINGS_ASSIGN_OR_RETURN(const auto page, CallAtRest(stage, PeekSubscription, request));
    for (const v1::PeekedMessage& peeked : page.messages())
      backlog[OriginOf(peeked.message()).message] = peeked.message();
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return backlog;
}

void CheckBacklog(Report& report, const KnownSubscription& known, const Backlog& backlog,
                  const v1::Statistics& statistics) {
  const std::vector<Message>& messages = known.topic.model.messages();
  std::int64_t bytes = 0;
  for (std::size_t number = 0; number < messages.size(); ++number) {
    const bool is_shown = backlog.contains(number);
    if (is_shown) bytes += messages[number].bytes;
    report.Require(known.model.IsPresent(number) != (is_shown ? Maybe::kNo : Maybe::kYes), "peek",
                   "{} {} #{}", known.model.name(), is_shown ? "shows" : "leaves out", number);
  }
  report.Require(
      statistics.backlog_messages() == std::ssize(backlog) && statistics.backlog_bytes() == bytes,
      "exact statistics", "{} counts {} messages of {} bytes, not {} of {}", known.model.name(),
      statistics.backlog_messages(), statistics.backlog_bytes(), backlog.size(), bytes);
}

void AckSome(Stage& stage, KnownSubscription& known, const std::string& name, Backlog chosen) {
  v1::SettleRequest request;
  request.set_subscription(name);
  if (stage.random.OneIn(5)) {
    request.mutable_choice()->set_all(true);
  } else {
    chosen = {stage.random.Among(chosen)};
    request.mutable_choice()->add_message_ids(chosen.begin()->second.message_id());
  }
  for (const auto& [number, message] : chosen) {
    stage.report.Note("the operator acks #{} on {}", number, known.model.name());
    known.model.OnAckedByOperator(number);
  }
  const auto acked = CallAtRest(stage, AcknowledgeMessages, request);
  stage.report.Require(acked.ok() && acked->messages() == std::ssize(chosen), "exact statistics",
                       "{} miscounts what the operator acked", known.model.name());
}

}  // namespace

void InspectSome(Stage& stage) {
  KnownSubscription* known = stage.AnySubscription();
  if (known == nullptr || !known->model.attached()) return;
  v1::GetStatisticsRequest request;
  request.set_subscription(NameOf(known->record->resource));
  // The first call may load the topic, and then races with what came due while it was unloaded.
  CallAtRest(stage, GetStatistics, request).IgnoreError();
  const absl::StatusOr<Backlog> backlog = PeekAll(stage, request.subscription());
  const auto statistics = CallAtRest(stage, GetStatistics, request);
  if (!backlog.ok() || !statistics.ok()) return;  // It has expired, which the audit checks.
  CheckBacklog(stage.report, *known, *backlog, *statistics);
  if (!backlog->empty() && stage.random.OneIn(2))
    AckSome(stage, *known, request.subscription(), *backlog);
}

}  // namespace tidings::simulation
