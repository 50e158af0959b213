#include "server/cluster/routed_call.h"

#include <list>

#include "server/cluster/hosted_call.h"
#include "server/cluster/misdirected.h"
#include "server/cluster/relay.h"

namespace tidings::cluster {
namespace {

constexpr Duration kFirstPause = std::chrono::milliseconds(5);
constexpr Duration kLongestPause = std::chrono::milliseconds(100);

// Beyond a lease: for others to notice that it has run out, and for the next owner to load.
constexpr std::chrono::seconds kTakeoverPatience{4};

Place PlaceOf(const Routing& routing, const OwnedMethod& method, const Bytes& request) {
  const std::optional<PartitionId> partition = method.partition_of(request);
  return {partition, partition ? routing.hosts.TenancyOf(*partition) : nullptr};
}

// The handler, as the transport sees it, and the call, as each attempt does.
class RoutedCall final : public rpc::CallHandler,
                         public rpc::Call,
                         public std::enable_shared_from_this<RoutedCall> {
 public:
  RoutedCall(Routing& routing, const OwnedMethod& method, Caller caller, rpc::HandlerFactory start,
             std::shared_ptr<rpc::Call> call)
      : routing_(routing),
        method_(method),
        caller_(std::move(caller)),
        start_(std::move(start)),
        call_(std::move(call)),
        began_(routing.runtime.now().instant) {}

  void OnRequest(rpc::Request request) override {
    if (finished_) return;
    if (is_taken_) return attempt_->OnRequest(std::move(request));
    held_.push_back(std::move(request));
    if (held_.size() == 1) Attempt();
  }

  void OnRequestsEnd() override {
    requests_ended_ = true;
    if (is_taken_) return attempt_->OnRequestsEnd();
    if (held_.empty()) Conclude(absl::OkStatus());
  }

  void OnWritable() override {
    if (attempt_) attempt_->OnWritable();
  }

  void OnDrain() override {
    if (is_taken_ || (attempt_ && !method_.route.client_streams)) return attempt_->OnDrain();
    if (method_.lasts) Conclude(rpc::Stopping());
  }

  void OnEnd() override {
    finished_ = true;
    is_taken_ = false;
    pause_.reset();
    held_.clear();
    if (attempt_) std::exchange(attempt_, nullptr)->OnEnd();
  }

  const std::shared_ptr<Strand>& strand() const override { return call_->strand(); }

  Duration timeout() const override {
    if (call_->timeout() == Duration::max()) return Duration::max();
    return std::max(call_->timeout() - waited(), Duration::zero());
  }

  void Send(absl::Cord message, rpc::Escort escort) override {
    if (is_taken_ || finished_) return call_->Send(std::move(message), std::move(escort));
    if (method_.route.client_streams) {  // The owner's word that it has taken the stream.
      attempt_->OnWritable();
      return PassOnHeld();
    }
    is_taken_ = true;
    held_.clear();
    call_->Send(std::move(message), std::move(escort));
  }

  void Finish(const absl::Status& status) override {
    if (is_taken_ || !IsMisdirected(status)) return Conclude(ForClient(status));
    if (finished_) return;
    strand()->Post([self = shared_from_this(), failed = std::exchange(attempt_, nullptr)] {
      failed->OnEnd();
    });
    TryLater(status);
  }

 private:
  Duration waited() const {
    return std::chrono::floor<Duration>(routing_.runtime.now().instant - began_);
  }

  void Attempt() {
    const Membership& membership = routing_.membership;
    if (!membership.holds_lease()) return Conclude(NoLease());
    const Bytes request = held_.front().bytes;
    Place place = PlaceOf(routing_, method_, request);
    if (place.is_here()) return AttemptHere(request, std::move(place));
    const PeerPtr owner = membership.view().Find(membership.view().OwnerOf(*place.partition));
    if (!owner || owner->id == membership.id()) return TryLater(BetweenBrokers());
    routing_.forwarded_calls.fetch_add(1, std::memory_order_relaxed);
    if (method_.route.work_bytes > 0) held_.front().memory = {};  // The owner reserves that.
    attempt_ = Relay(method_, owner->channel, caller_, shared_from_this());
    attempt_->OnRequest({request});
  }

  void AttemptHere(const Bytes& request, Place place) {
    const auto attempt = attempt_ =
        Host(method_, start_, routing_.membership, std::move(place), shared_from_this());
    // A pull that is still waiting can follow its topic.
    const bool can_follow = method_.lasts && !method_.route.client_streams;
    rpc::Request first{request, std::move(held_.front().memory)};
    is_taken_ = !can_follow;
    attempt->OnRequest(std::move(first));
    if (!can_follow) PassOnHeld();
  }

  // The attempt has had the first.
  void PassOnHeld() {
    if (finished_) return;
    is_taken_ = true;
    for (held_.pop_front(); !held_.empty() && !finished_; held_.pop_front())
      attempt_->OnRequest(std::move(held_.front()));
    if (requests_ended_ && !finished_) attempt_->OnRequestsEnd();
  }

  void TryLater(const absl::Status& cause) {
    const Duration delay = std::exchange(delay_, std::min(2 * delay_, kLongestPause));
    if (!homeless_since_) homeless_since_ = routing_.runtime.now().instant;
    const Instant next = routing_.runtime.now().instant + delay;
    if (next > *homeless_since_ + routing_.membership.lease() + kTakeoverPatience ||
        timeout() < 2 * delay) {
      return Conclude(ForClient(cause));
    }
    routing_.membership.CatchUp();
    if (!pause_) pause_ = strand()->MakeTimer([this] { Attempt(); });
    pause_->FireBy(next);
  }

  void Conclude(const absl::Status& status) {
    if (std::exchange(finished_, true)) return;
    pause_.reset();
    call_->Finish(status);
  }

  Routing& routing_;
  const OwnedMethod& method_;
  const Caller caller_;
  const rpc::HandlerFactory start_;
  const std::shared_ptr<rpc::Call> call_;
  const Instant began_;
  std::list<rpc::Request> held_;               // With their memory, until the call is taken.
  std::shared_ptr<rpc::CallHandler> attempt_;  // It owns this too, until it ends.
  std::unique_ptr<Timer> pause_;
  Duration delay_ = kFirstPause;
  std::optional<Instant> homeless_since_;
  bool is_taken_ = false;  // Something may have come of the attempt, so it is the last.
  bool requests_ended_ = false;
  bool finished_ = false;
};

class ArrivedCall final : public rpc::CallHandler {
 public:
  ArrivedCall(Routing& routing, const OwnedMethod& method, rpc::HandlerFactory start,
              std::shared_ptr<rpc::Call> call)
      : routing_(routing), method_(method), start_(std::move(start)), call_(std::move(call)) {}

  void OnRequest(rpc::Request request) override {
    if (!hosted_) {
      Place place = PlaceOf(routing_, method_, request.bytes);
      if (!place.is_here()) {
        routing_.membership.CatchUp();  // The caller may know more.
        return call_->Finish(Misdirected());
      }
      if (method_.route.client_streams) call_->Send({});
      hosted_ = Host(method_, start_, routing_.membership, std::move(place), call_);
    }
    hosted_->OnRequest(std::move(request));
  }

  void OnRequestsEnd() override {
    hosted_ ? hosted_->OnRequestsEnd() : call_->Finish(absl::OkStatus());
  }

  void OnWritable() override {
    if (hosted_) hosted_->OnWritable();
  }

  void OnDrain() override { hosted_ ? hosted_->OnDrain() : call_->Finish(Misdirected()); }

  void OnEnd() override {
    if (hosted_) std::exchange(hosted_, nullptr)->OnEnd();
  }

 private:
  Routing& routing_;
  const OwnedMethod& method_;
  const rpc::HandlerFactory start_;
  const std::shared_ptr<rpc::Call> call_;
  std::shared_ptr<rpc::CallHandler> hosted_;
};

}  // namespace

std::shared_ptr<rpc::CallHandler> RouteToOwner(Routing& routing, const OwnedMethod& method,
                                               Caller caller, rpc::HandlerFactory start,
                                               std::shared_ptr<rpc::Call> call) {
  return std::make_shared<RoutedCall>(routing, method, std::move(caller), std::move(start),
                                      std::move(call));
}

std::shared_ptr<rpc::CallHandler> ServeAsOwner(Routing& routing, const OwnedMethod& method,
                                               rpc::HandlerFactory start,
                                               std::shared_ptr<rpc::Call> call) {
  return std::make_shared<ArrivedCall>(routing, method, std::move(start), std::move(call));
}

}  // namespace tidings::cluster
