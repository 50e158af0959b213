#include "server/cluster/peer_service.h"

#include "core/wire.h"
#include "server/api/parsed_method.h"
#include "server/cluster/misdirected.h"
#include "server/cluster/peer_codec.h"
#include "server/operations/operations.h"

namespace tidings::cluster {

PeerService::PeerService(Broker& broker, Membership& membership, Residents& residents,
                         std::shared_ptr<Strand> strand, Switchboard& switchboard)
    : broker_(broker),
      membership_(membership),
      residents_(residents),
      strand_(std::move(strand)),
      methods_(AddTo(switchboard)) {}

PeerService::Methods PeerService::AddTo(Switchboard& switchboard) {
  const auto add = [&](std::string_view name, ByteBudget& budget, auto method) -> const auto& {
    return switchboard.AddPeerMethod(name, budget, ParsedMethod(*this, method),
                                     std::bind_front(&PeerService::PartitionIn, this));
  };
  MemoryBudget& memory = broker_.memory();
  return {add("CatchUp", memory.forwarded_others, &PeerService::CatchUp),
          add("Edit", memory.forwarded_others, &PeerService::Edit),
          add("Append", memory.peer_requests, &PeerService::Append),
          add("GetStatistics", memory.forwarded_others, &PeerService::GetStatistics)};
}

// Any broker can say that a partition is gone.
std::optional<PartitionId> PeerService::PartitionIn(const Bytes& request) const {
  wire::Field first;
  if (!wire::Reader(request.view()).Next(first) || !first.IsVarint(1)) return std::nullopt;
  const PartitionId partition{first.varint};
  return broker_.catalog().HasAnyIn(partition) ? std::optional(partition) : std::nullopt;
}

void PeerService::CatchUp(const google::protobuf::Empty& /*request*/,
                          Respond<google::protobuf::Empty> respond) {
  membership_.CatchUp([respond = std::move(respond)](const absl::Status& status) mutable {
    status.ok() ? respond(google::protobuf::Empty()) : respond(status);
  });
}

void PeerService::Edit(const peer::EditRequest& request, ResourceEditor::Answer answer) {
  ResourceEdit edit = FromRequest(request);
  if (!edit.creates_partition()) return Commit(std::move(edit), nullptr, std::move(answer));
  strand_->Post([this, edit = std::move(edit), answer = std::move(answer)]() mutable {
    std::shared_ptr<void> foundation = residents_.Found(edit.partition());
    if (!foundation) return answer(Misdirected());
    Commit(std::move(edit), std::move(foundation), std::move(answer));
  });
}

void PeerService::Commit(ResourceEdit edit, std::shared_ptr<void> foundation,
                         ResourceEditor::Answer answer) {
  const std::string name = NameOf(edit.resource);
  commit_turns_.Lock(name, [this, edit = std::move(edit), foundation = std::move(foundation),
                            answer = std::move(answer)](NameLocks::Turn turn) mutable {
    const bool is_gone = !foundation && !broker_.catalog().HasAnyIn(edit.partition());
    auto finish = [this, turn = std::move(turn), foundation = std::move(foundation),
                   answer = std::move(answer)](absl::StatusOr<stored::Resource> result) mutable {
      if (result.status() != StaleEdit()) return answer(std::move(result));
      // It may be this broker that is behind.
      membership_.CatchUp([answer = std::move(answer)](const absl::Status& status) mutable {
        answer(status.ok() ? StaleEdit() : status);
      });
    };
    if (is_gone) return finish(StaleEdit());
    broker_.editor().Commit(std::move(edit), std::move(finish));
  });
}

void PeerService::Append(const peer::AppendRequest& request,
                         Respond<peer::AppendResponse> respond) {
  PublishReply reply =
      [respond = std::move(respond)](const absl::StatusOr<std::vector<MessageId>>& ids) mutable {
        if (!ids.ok()) return respond(ids.status());
        peer::AppendResponse response;
        response.mutable_message_ids()->Add(ids->begin(), ids->end());
        respond(std::move(response));
      };
  auto append = [this, topic = PartitionId{request.partition()}, publication = FromRequest(request),
                 reply = std::move(reply)](const absl::Status& renewed) mutable {
    if (!renewed.ok()) return;
    if (publication.layout.count() == 0 && !publication.number)
      return reply(std::vector<MessageId>());
    broker_.AppendHere(topic, std::move(publication), std::move(reply));
  };
  // A redrive needs a dead letter's id to be above that of the subscription that gave it up.
  if (broker_.ids().IsPast(request.dead_letters_of())) return append(absl::OkStatus());
  if (!membership_.has_ended()) broker_.ids().Renew(OnStrand(strand_, std::move(append)));
}

void PeerService::GetStatistics(const peer::StatisticsRequest& request,
                                Respond<v1::Statistics> respond) {
  v1::GetStatisticsRequest named;
  named.set_subscription(request.subscription());
  tidings::GetStatistics(broker_, named, std::move(respond));
}

}  // namespace tidings::cluster
