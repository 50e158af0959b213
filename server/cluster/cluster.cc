#include "server/cluster/cluster.h"

#include <absl/strings/str_replace.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/asio/ip/host_name.hpp>
#include <deque>

#include "server/cluster/links.h"
#include "server/cluster/mover.h"
#include "server/cluster/own_card.h"
#include "server/cluster/peer_client.h"
#include "server/resource/timestamps.h"

namespace tidings::cluster {
namespace {

constexpr std::chrono::milliseconds kTick{200};

// For the last answers between a broker that leaves and the others.
constexpr std::chrono::seconds kFarewell{1};

// Wires the parts together, and drives those that live on its strand.
class Node final : public Cluster {
 public:
  Node(AsioRuntime& runtime, Broker& broker, MethodTable& methods, tls::PeerIdentity identity,
       Options options)
      : runtime_(runtime),
        broker_(broker),
        options_(std::move(options)),
        links_(runtime, broker.memory(), std::move(identity), membership_,
               std::bind_front(&Switchboard::FindForPeer, &switchboard_)) {
    switchboard_.TakeOver(methods.routes());
    broker.SetPeers(client_);
  }

  absl::Status Join() override {
    const auto bound = links_.server().Listen(options_.peer_address);
    if (!bound.ok()) {
      return FailedPrecondition(
          "{}", absl::StrReplaceAll(bound.status().message(), {{"--listen", "--peer-listen"}}));
    }
    TIDINGS_RETURN_IF_ERROR(card_.Join(MakeCard(bound->port()), [this](View::News news) {
      strand_->Post([this, news = std::move(news)] { OnNews(news); });
    }));
    strand_->Post([this] { Tick(); });
    return absl::OkStatus();
  }

  void Serve(std::uint16_t client_port) override {
    strand_->Post([this, client_port] {
      card_.Serve(JoinHostAndPort(options_.advertised_host, client_port));
    });
  }

  void BeginLeaving() override {
    strand_->Post([this] {
      mover_.StopLevelling();
      card_.BeginLeaving();
    });
  }

  // Its topics are then without an owner, and the others adopt them as they would a dead broker's.
  void Leave(Task done) override {
    strand_->Post([this, done = std::move(done)]() mutable {
      leaving_ = true;
      left_ = std::move(done);
      residents_.VacateAll([this] {
        membership_.Remove(membership_.id(),
                           OnStrand(strand_, [this](const absl::Status&) { Disconnect(); }));
      });
    });
  }

 private:
  peer::Card MakeCard(std::uint16_t peer_port) const {
    peer::Card card;
    v1::ClusterBroker& broker = *card.mutable_broker();
    broker.set_peer_address(JoinHostAndPort(options_.advertised_host, peer_port));
    broker.set_version(TIDINGS_VERSION);
    *broker.mutable_start_time() = ToTimestamp(runtime_.now().wall);
    card.set_machine(boost::asio::ip::host_name());
    card.set_peer_host(options_.advertised_host);
    card.set_peer_port(peer_port);
    card.set_fingerprint(links_.fingerprint());
    card.set_lease_micros(options_.lease.count());
    card.set_has_login(options_.has_login);
    return card;
  }

  void OnNews(const View::News& news) {
    for (const PeerPtr& gone : news.gone) OnGone(*gone);
    if (leaving_) return;
    if (news.cards_changed) ReadCards();
    if (news.takers_changed) mover_.NoteNewTakers();
    residents_.NoteMoves(news.moved);
    mover_.Advance();
  }

  void ReadCards() {
    card_.ReadOthers();
    const auto brings_login = [this](const PeerPtr& member) {
      return member->card.has_login() && member->id > membership_.id();
    };
    if (!options_.has_login && options_.on_login_elsewhere &&
        std::ranges::any_of(view_.members(), brings_login)) {
      std::exchange(options_.on_login_elsewhere, nullptr)();
    }
  }

  void OnGone(const Peer& gone) {
    const v1::ClusterBroker& broker = gone.card.broker();
    if (broker.state() == v1::ClusterBroker::LEAVING && !membership_.has_ended()) {
      closing_.emplace_back(runtime_.now().instant + kFarewell, gone.channel);
      return;
    }
    gone.channel->Close();
    if (gone.id != membership_.id() && !leaving_)
      spdlog::warn("The broker at {} is gone, and its topics move", Quoted(broker.address()));
  }

  void Tick() {
    const Instant now = runtime_.now().instant;
    for (; !closing_.empty() && closing_.front().first <= now; closing_.pop_front())
      closing_.front().second->Close();
    if (leaving_) return;
    residents_.Tick();
    mover_.Advance();
    card_.Tick();
    ticker_->FireBy(now + kTick);
  }

  // The pause lets the nudges leave, and what waits for other brokers find that it cannot go on.
  void Disconnect() {
    announcer_.Nudge();
    membership_.End();
    links_.server().Stop(kFarewell, OnStrand(strand_, [this] {
                           ticker_ = strand_->MakeTimer([this] { CloseChannels(); });
                           ticker_->FireBy(runtime_.now().instant + kTick);
                         }));
  }

  void CloseChannels() {
    for (const PeerPtr& member : view_.members()) member->channel->Close();
    for (const auto& [time, channel] : closing_) channel->Close();
    left_();
  }

  AsioRuntime& runtime_;
  Broker& broker_;
  Options options_;
  const std::shared_ptr<Strand> strand_ = runtime_.MakeStrand();
  View view_{broker_.catalog(), std::bind_front(&Links::ConnectTo, &links_)};
  Membership membership_{*broker_.store().roster(), view_, options_.lease};
  Routing routing_{runtime_, broker_.hosts(), membership_};
  Switchboard switchboard_{broker_, routing_};
  Links links_;
  Residents residents_{broker_, membership_, strand_};
  PeerService service_{broker_, membership_, residents_, strand_, switchboard_};
  Announcer announcer_{runtime_, membership_, service_.methods().catch_up, strand_};
  PeerClient client_{broker_.catalog(), routing_, service_.methods(), announcer_};
  Mover mover_{membership_, residents_, strand_, [this] { announcer_.Nudge(); }};
  OwnCard card_{broker_.catalog(), membership_, announcer_};
  std::unique_ptr<Timer> ticker_ = strand_->MakeTimer([this] { Tick(); });
  std::deque<std::pair<Instant, std::shared_ptr<rpc::Channel>>> closing_;
  bool leaving_ = false;
  Task left_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Cluster>> Cluster::Make(AsioRuntime& runtime, Broker& broker,
                                                       MethodTable& methods, Options options) {
  TIDINGS_ASSIGN_OR_RETURN(tls::PeerIdentity identity, tls::PeerIdentity::Generate());
  return std::make_unique<Node>(runtime, broker, methods, std::move(identity), std::move(options));
}

}  // namespace tidings::cluster
