#include "server/cluster/hosted_call.h"

#include "server/cluster/misdirected.h"

namespace tidings::cluster {
namespace {

class HostedCall final : public rpc::CallHandler,
                         public rpc::Call,
                         public std::enable_shared_from_this<HostedCall> {
 public:
  HostedCall(const OwnedMethod& method, const Membership& membership, Place place,
             std::shared_ptr<rpc::Call> call)
      : method_(method),
        membership_(membership),
        partition_(place.partition),
        tenancy_(std::move(place.tenancy)),
        call_(std::move(call)) {}

  void Start(const rpc::HandlerFactory& start) {
    handler_ = start(shared_from_this());
    if (!tenancy_ || !method_.lasts) return;
    tenancy_->AddGuest(this, OnStrand(strand(), [weak = weak_from_this()] {
                         if (const auto self = weak.lock()) self->OnNotice();
                       }));
  }

  void OnRequest(rpc::Request request) override { handler_->OnRequest(std::move(request)); }
  void OnRequestsEnd() override { handler_->OnRequestsEnd(); }
  void OnWritable() override { handler_->OnWritable(); }
  void OnDrain() override { handler_->OnDrain(); }

  void OnEnd() override {
    std::exchange(handler_, nullptr)->OnEnd();
    Leave();
  }

  const std::shared_ptr<Strand>& strand() const override { return call_->strand(); }
  Duration timeout() const override { return call_->timeout(); }

  void Send(absl::Cord message, rpc::Escort escort) override {
    // After a pause, another broker may have delivered what comes later in an ordering key.
    if (method_.delivers && partition_ && !membership_.Owns(*partition_)) Finish(Misdirected());
    if (!finished_) return call_->Send(std::move(message), std::move(escort));
    if (escort.if_unsent) escort.if_unsent();
  }

  void Finish(const absl::Status& status) override {
    if (finished_) return;
    Leave();
    call_->Finish(has_notice_ && status == rpc::Stopping() ? Misdirected() : status);
  }

 private:
  void OnNotice() {
    has_notice_ = true;
    if (!finished_) handler_->OnDrain();
  }

  void Leave() {
    finished_ = true;
    if (tenancy_ && method_.lasts) tenancy_->RemoveGuest(this);
    tenancy_.reset();
  }

  const OwnedMethod& method_;
  const Membership& membership_;
  const std::optional<PartitionId> partition_;
  TenancyPtr tenancy_;
  const std::shared_ptr<rpc::Call> call_;
  std::shared_ptr<rpc::CallHandler> handler_;  // It owns this too, until OnEnd().
  bool has_notice_ = false;
  bool finished_ = false;
};

}  // namespace

std::shared_ptr<rpc::CallHandler> Host(const OwnedMethod& method, const rpc::HandlerFactory& start,
                                       const Membership& membership, Place place,
                                       std::shared_ptr<rpc::Call> call) {
  auto hosted = std::make_shared<HostedCall>(method, membership, std::move(place), std::move(call));
  hosted->Start(start);
  return hosted;
}

}  // namespace tidings::cluster
