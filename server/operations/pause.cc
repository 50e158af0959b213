#include "server/operations/on_topic.h"

namespace tidings {
namespace {

using google::protobuf::Empty;

void SetPaused(bool paused, Broker& broker, const v1::PauseRequest& request,
               Respond<Empty> respond) {
  OnSubscription(broker, broker.FindSubscription(request.subscription()), std::move(respond),
                 [paused](Topic& topic, Subscription& subscription, Respond<Empty> reply) {
                   subscription.SetPaused(paused);
                   topic.journal().ReplyAfterCommit(std::move(reply), Empty());
                 });
}

}  // namespace

void PauseSubscription(Broker& broker, const v1::PauseRequest& request, Respond<Empty> respond) {
  SetPaused(true, broker, request, std::move(respond));
}

void ResumeSubscription(Broker& broker, const v1::PauseRequest& request, Respond<Empty> respond) {
  SetPaused(false, broker, request, std::move(respond));
}

}  // namespace tidings
