// The way to a subscription's strand, and back.
#pragma once

#include "server/operations/operations.h"
#include "server/topic/topic.h"

namespace tidings {

// Calls `task(topic, subscription, respond)` on the strand, or responds with why it cannot.
template <typename Response, typename Function>
void OnSubscription(Broker& broker, const absl::StatusOr<RecordPtr>& record,
                    Respond<Response> respond, Function task) {
  if (!record.ok()) return respond(record.status());
  broker.hosts().Run((*record)->partition(), [record = *record, respond = std::move(respond),
                                              task = std::move(task)](Topic& topic) mutable {
    if (Subscription* found = topic.FindSubscription(record->subscription_id()))
      return task(topic, *found, std::move(respond));
    topic.journal().ReplyAfterCommit(
        std::move(respond), NoSuchResource(ResourceKind::kSubscription, NameOf(record->resource)));
  });
}

// An ending for work on `topic`: it responds with the error or with `*response`, once all that
// either shows is durable.
template <typename Response>
Callback<absl::Status> RespondWhenDurable(Topic& topic, std::shared_ptr<Response> response,
                                          Respond<Response> respond) {
  return [&topic, response = std::move(response),
          respond = std::move(respond)](const absl::Status& status) mutable {
    topic.journal().ReplyAfterCommit(
        std::move(respond), status.ok() ? absl::StatusOr<Response>(std::move(*response)) : status);
  };
}

}  // namespace tidings
