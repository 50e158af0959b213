#include "server/cluster/relay.h"

#include "core/wire.h"
#include "server/api/unary.h"
#include "server/cluster/inner_call.h"
#include "server/cluster/misdirected.h"

namespace tidings::cluster {
namespace {

// Both kinds of pull have their messages in field 1, and those their ack ids.
std::string AsGiveBack(std::string_view subscription, std::string_view response) {
  std::string ack_ids;
  wire::Field field;
  for (wire::Reader reader(response); reader.Next(field);) {
    if (field.IsBytes(1)) wire::AppendBytesField(ack_ids, 2, ScanName(field.bytes).name);
  }
  if (!ack_ids.empty()) wire::AppendBytesField(ack_ids, 1, subscription);
  return ack_ids;
}

class RelayedCall final : public rpc::CallHandler,
                          public rpc::OutgoingCall::Listener,
                          public std::enable_shared_from_this<RelayedCall> {
 public:
  RelayedCall(const OwnedMethod& method, std::shared_ptr<rpc::Channel> channel, Caller caller,
              std::shared_ptr<rpc::Call> call)
      : method_(method),
        channel_(std::move(channel)),
        caller_(std::move(caller)),
        call_(std::move(call)),
        strand_(call_->strand()) {}

  void OnRequest(rpc::Request request) override {
    if (draining_ || !call_) return;
    if (!outgoing_) Start(request.bytes);
    if (method_.route.client_streams)
      outgoing_->Send(request.bytes.ToCord(), std::move(request.memory));
  }

  void OnRequestsEnd() override {
    if (outgoing_ && !std::exchange(requests_ended_, true)) outgoing_->EndRequests();
  }

  void OnWritable() override {
    if (outgoing_) outgoing_->Resume();
  }

  // The owner still answers what it has had of a stream.
  void OnDrain() override {
    if (!method_.lasts) return;
    draining_ = true;
    method_.route.client_streams ? OnRequestsEnd() : Finish(rpc::Stopping());
  }

  void OnEnd() override {
    outgoing_.reset();
    call_.reset();
  }

  void OnResponse(rpc::Request response) override {
    rpc::Escort escort{std::move(response.memory)};
    if (method_.delivers) {
      escort.if_unsent = [self = shared_from_this(), bytes = response.bytes] {
        self->GiveBack(bytes.view());
      };
    }
    // A brief answer is not worth cutting its client off for.
    constexpr std::size_t kBriefBytes = 256;
    if (!method_.delivers && response.bytes.size() <= kBriefBytes) escort.memory = {};
    std::shared_ptr(call_)->Send(response.bytes.ToCord(), std::move(escort));
  }

  void OnFinish(const absl::Status& status, bool may_have_arrived) override {
    if (status.ok()) return Finish(draining_ ? rpc::Stopping() : status);
    Finish(may_have_arrived ? status : Misdirected(status));
  }

 private:
  void Start(const Bytes& request) {
    rpc::CallHead head{method_.path, caller_.authorization, caller_.address, call_->timeout()};
    if (!method_.route.client_streams) head.only_request = request.ToCord();
    if (method_.delivers) subscription_ = ScanName(request.view()).name;
    outgoing_ = channel_->Start(std::move(head), strand_, *this);
  }

  void Finish(const absl::Status& status) {
    const auto self = shared_from_this();
    outgoing_.reset();
    if (call_) std::exchange(call_, nullptr)->Finish(status);
  }

  // Messages that nobody will ever see need not wait out their deadline.
  void GiveBack(std::string_view response) const {
    static const OwnedMethod kGiveBack{"/tidings.v1.Subscriber/GiveBack"};
    std::string request = AsGiveBack(subscription_, response);
    if (request.empty()) return;
    CallInside(strand_, std::bind_front(Relay, std::cref(kGiveBack), channel_, caller_),
               Bytes(std::move(request)), [](const absl::StatusOr<absl::Cord>&) {});
  }

  const OwnedMethod& method_;
  const std::shared_ptr<rpc::Channel> channel_;
  const Caller caller_;
  std::shared_ptr<rpc::Call> call_;  // Null once it has ended.
  const std::shared_ptr<Strand> strand_;
  std::unique_ptr<rpc::OutgoingCall> outgoing_;
  std::string subscription_;
  bool requests_ended_ = false;
  bool draining_ = false;
};

}  // namespace

std::shared_ptr<rpc::CallHandler> Relay(const OwnedMethod& method,
                                        std::shared_ptr<rpc::Channel> channel, Caller caller,
                                        std::shared_ptr<rpc::Call> call) {
  return std::make_shared<RelayedCall>(method, std::move(channel), std::move(caller),
                                       std::move(call));
}

}  // namespace tidings::cluster
