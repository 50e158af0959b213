#include "server/cluster/announcer.h"

#include <absl/container/flat_hash_map.h>

#include "server/cluster/inner_call.h"
#include "server/cluster/relay.h"

namespace tidings::cluster {

// The wait for some members' answers. It lives on the strand, until `done`.
class Announcer::Round : public std::enable_shared_from_this<Round> {
 public:
  Round(Announcer& announcer, Instant deadline, Callback<bool> done)
      : announcer_(announcer), deadline_(deadline), done_(std::move(done)) {}

  // `done` gets whether each has answered or gone.
  void Await(const std::vector<PeerPtr>& members) {
    for (const PeerPtr& member : members) is_asked_[member->id] = false;
    timer_ = announcer_.strand_->MakeTimer([self = shared_from_this()] { self->Advance(); });
    Advance();
  }

 private:
  void Advance() {
    constexpr std::chrono::milliseconds kPause{50};
    const Membership& membership = announcer_.membership_;
    absl::erase_if(is_asked_,
                   [&](const auto& entry) { return !membership.view().Find(entry.first); });
    const Instant now = announcer_.runtime_.now().instant;
    if (is_asked_.empty() || now >= deadline_ || membership.has_ended()) return End();
    for (auto& [id, is_asked] : is_asked_) {
      const PeerPtr member = membership.view().Find(id);
      if (member && !std::exchange(is_asked, true))
        announcer_.Ask(*member, std::bind_front(&Round::OnAnswer, shared_from_this(), id));
    }
    timer_->FireBy(std::min(deadline_, now + kPause));
  }

  void OnAnswer(BrokerId id, bool caught_up) {
    if (!done_ || !is_asked_.contains(id)) return;
    is_asked_[id] = false;
    if (caught_up) is_asked_.erase(id);
    if (is_asked_.empty()) End();
  }

  void End() {
    timer_.reset();
    std::exchange(done_, nullptr)(is_asked_.empty());
  }

  Announcer& announcer_;
  const Instant deadline_;
  Callback<bool> done_;
  absl::flat_hash_map<BrokerId, bool> is_asked_;  // Of those that it waits for.
  std::unique_ptr<Timer> timer_;
};

void Announcer::Nudge() {
  for (const PeerPtr& member : membership_.view().members()) {
    if (member->id != membership_.id()) Ask(*member, [](bool) {});
  }
}

// Whoever joins after this broker's own catching up reads the change as it joins.
void Announcer::Spread(Task done) {
  const Instant began = runtime_.now().instant;
  membership_.CatchUp(OnStrand(strand_, [this, began, done = std::move(done)](
                                            const absl::Status& caught_up) mutable {
    std::vector<PeerPtr> members = membership_.view().members();
    Duration lease = membership_.lease();
    for (const PeerPtr& member : members)
      lease = std::max(lease, Duration(member->card.lease_micros()));
    if (caught_up.ok())
      std::erase_if(members, [this](const PeerPtr& one) { return one->id == membership_.id(); });
    std::make_shared<Round>(*this, began + lease, [done = std::move(done)](bool) mutable {
      done();
    })->Await(members);
  }));
}

void Announcer::Probe(const PeerPtr& member, Callback<bool> done) {
  constexpr std::chrono::seconds kPatience{1};
  strand_->Post(
      [round = std::make_shared<Round>(*this, runtime_.now().instant + kPatience, std::move(done)),
       member] { round->Await({member}); });
}

void Announcer::Ask(const Peer& member, Callback<bool> done) {
  CallInside(strand_, std::bind_front(Relay, std::cref(catch_up_), member.channel, Caller()), {},
             [done = std::move(done)](const absl::StatusOr<absl::Cord>& response) mutable {
               done(response.ok());
             });
}

}  // namespace tidings::cluster
