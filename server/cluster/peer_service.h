#pragma once

#include "server/cluster/residents.h"
#include "server/cluster/switchboard.h"

namespace tidings::cluster {

// Serves tidings.peer.Peer. Thread-safe.
class PeerService {
 public:
  struct Methods {
    const OwnedMethod& catch_up;
    const OwnedMethod& edit;
    const OwnedMethod& append;
    const OwnedMethod& get_statistics;
  };

  // `strand` is that of `residents`.
  PeerService(Broker& broker, Membership& membership, Residents& residents,
              std::shared_ptr<Strand> strand, Switchboard& switchboard);

  const Methods& methods() const { return methods_; }

 private:
  template <typename Response>
  using Respond = Admin::Respond<Response>;

  Methods AddTo(Switchboard& switchboard);
  std::optional<PartitionId> PartitionIn(const Bytes& request) const;

  void CatchUp(const google::protobuf::Empty& request, Respond<google::protobuf::Empty> respond);
  void Edit(const peer::EditRequest& request, ResourceEditor::Answer answer);
  void Append(const peer::AppendRequest& request, Respond<peer::AppendResponse> respond);
  void GetStatistics(const peer::StatisticsRequest& request, Respond<v1::Statistics> respond);

  void Commit(ResourceEdit edit, std::shared_ptr<void> foundation, ResourceEditor::Answer answer);

  Broker& broker_;
  Membership& membership_;
  Residents& residents_;
  const std::shared_ptr<Strand> strand_;
  // Not the editor's: those are held while their edits wait for other brokers.
  NameLocks commit_turns_{strand_};
  const Methods methods_;
};

}  // namespace tidings::cluster
