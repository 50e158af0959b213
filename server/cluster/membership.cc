#include "server/cluster/membership.h"

namespace tidings::cluster {

absl::Status Membership::Join(const peer::Card& card, std::function<void(View::News)> on_news) {
  auto follow = [this, on_news = std::move(on_news)](const RosterChange& change) {
    on_news(view_.Apply(change));
  };
  TIDINGS_ASSIGN_OR_RETURN(id_, roster_.Join(card.SerializeAsString(), lease_, std::move(follow)));
  is_member_ = true;
  return absl::OkStatus();
}

void Membership::SetCard(const peer::Card& card, Reply<absl::Status> reply) {
  if (is_member_) roster_.SetCard(card.SerializeAsString(), std::move(reply));
}

void Membership::Reassign(std::vector<Move> moves, Reply<absl::Status> reply) {
  if (is_member_) roster_.Reassign(std::move(moves), std::move(reply));
}

void Membership::Remove(BrokerId member, Reply<absl::Status> reply) {
  if (is_member_) roster_.Remove(member, std::move(reply));
}

void Membership::CatchUp(Reply<absl::Status> reply) {
  if (is_member_) roster_.CatchUp(std::move(reply));
}

absl::Status NoLease() {
  return Unavailable("the broker cannot reach its database, and its log says why; retry");
}

}  // namespace tidings::cluster
