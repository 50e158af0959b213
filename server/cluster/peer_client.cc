#include "server/cluster/peer_client.h"

#include "core/when_released.h"
#include "server/cluster/cluster_status.h"
#include "server/cluster/inner_call.h"
#include "server/cluster/misdirected.h"
#include "server/cluster/peer_codec.h"
#include "server/cluster/relay.h"

namespace tidings::cluster {

template <typename Response>
void PeerClient::Call(const OwnedMethod& method, const Peer* broker,
                      const google::protobuf::Message& request,
                      Reply<absl::StatusOr<Response>> reply) {
  rpc::HandlerFactory start;
  if (broker != nullptr) {
    start = std::bind_front(Relay, std::cref(method), broker->channel, Caller());
  } else {
    start = std::bind_front(RouteToOwner, std::ref(routing_), std::cref(method), Caller(),
                            rpc::HandlerFactory(std::cref(method.route.start)));
  }
  CallInside(strand_, std::move(start), Bytes(request.SerializeAsString()),
             [reply = std::move(reply)](const absl::StatusOr<absl::Cord>& encoded) mutable {
               if (!encoded.ok()) return reply(encoded.status());
               Response response;
               if (!response.ParseFromString(std::string(*encoded)))
                 return reply(Internal("another broker's answer is malformed"));
               reply(std::move(response));
             });
}

void PeerClient::Edit(ResourceEdit edit, ResourceEditor::Answer answer) {
  const peer::EditRequest request = ToRequest(edit);
  const PeerPtr founder =
      edit.creates_partition() ? membership_.view().ChooseForNewTopic() : nullptr;
  // The new topic counts for its founder until the roster shows it there.
  ResourceEditor::Answer finish =
      [founder, answer = std::move(answer)](absl::StatusOr<stored::Resource> result) mutable {
        answer(std::move(result));
      };
  ResourceEditor::Answer conclude = [this, edit = std::move(edit), finish = std::move(finish)](
                                        absl::StatusOr<stored::Resource> result) mutable {
    Conclude(edit, std::move(result), std::move(finish));
  };
  if (!founder || founder->id == membership_.id())
    return Call(methods_.edit, nullptr, request, std::move(conclude));
  Call<stored::Resource>(methods_.edit, founder.get(), request,
                         [this, request, conclude = std::move(conclude)](
                             absl::StatusOr<stored::Resource> result) mutable {
                           if (!IsMisdirected(result.status())) return conclude(std::move(result));
                           Call(methods_.edit, nullptr, request, std::move(conclude));
                         });
}

void PeerClient::Conclude(const ResourceEdit& edit, absl::StatusOr<stored::Resource> result,
                          ResourceEditor::Answer answer) {
  if (result.ok()) {
    const auto known_to_all = WhenReleased(
        [result = std::move(result), answer = std::move(answer)]() mutable { answer(result); });
    announcer_.Spread([known_to_all] {});
    // With no messages, this only raises that topic's ids above the subscription's.
    const RecordPtr dead_letter_topic =
        catalog_.Find(edit.resource.subscription().dead_letter_policy().dead_letter_topic());
    if (!dead_letter_topic || edit.erases) return;
    return Append(dead_letter_topic->partition(),
                  {.dead_letters_of = SubscriptionId{edit.resource.id()}},
                  [known_to_all](const absl::StatusOr<std::vector<MessageId>>&) {});
  }
  auto review = [this, edit, refusal = result.status(),
                 answer = std::move(answer)](const absl::Status& caught_up) mutable {
    if (!caught_up.ok()) return answer(refusal == StaleEdit() ? NoLease() : refusal);
    // Of two brokers that create one name, the store fails the later commit.
    const RecordPtr record = catalog_.Find(NameOf(edit.resource));
    const bool has_rival = edit.creates() && record && record->resource.id() != edit.resource.id();
    answer(absl::IsUnavailable(refusal) && has_rival ? StaleEdit() : refusal);
  };
  membership_.CatchUp(OnStrand(strand_, std::move(review)));
}

void PeerClient::Append(PartitionId topic, Publication publication, PublishReply reply) {
  Call<peer::AppendResponse>(
      methods_.append, nullptr, ToRequest(topic, publication),
      [reply = std::move(reply)](const absl::StatusOr<peer::AppendResponse>& response) mutable {
        if (!response.ok()) return reply(response.status());
        reply(
            std::vector<MessageId>(response->message_ids().begin(), response->message_ids().end()));
      });
}

void PeerClient::GetStatistics(const stored::Resource& subscription,
                               Reply<absl::StatusOr<v1::Statistics>> reply) {
  peer::StatisticsRequest request;
  request.set_partition(subscription.partition());
  request.set_subscription(NameOf(subscription));
  Call(methods_.get_statistics, nullptr, request, std::move(reply));
}

void PeerClient::GetStatus(bool with_topics, Reply<absl::StatusOr<v1::ClusterStatus>> reply) {
  GatherStatus(catalog_, membership_, announcer_, with_topics, std::move(reply));
}

Peers::Counts PeerClient::counts() const {
  const View& view = membership_.view();
  return {.brokers = view.members().size(),
          .owned_topics = view.TopicsOf(membership_.id()),
          .unowned_topics = view.CountUnownedTopics(),
          .forwarded_calls = routing_.forwarded_calls.load(std::memory_order_relaxed),
          .holds_lease = membership_.holds_lease()};
}

}  // namespace tidings::cluster
