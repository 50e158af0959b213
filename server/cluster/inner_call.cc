#include "server/cluster/inner_call.h"

namespace tidings::cluster {
namespace {

class InnerCall final : public rpc::Call, public std::enable_shared_from_this<InnerCall> {
 public:
  InnerCall(std::shared_ptr<Strand> strand, Reply<absl::StatusOr<absl::Cord>> reply)
      : strand_(std::move(strand)), reply_(std::move(reply)) {}

  void Start(const rpc::HandlerFactory& start, Bytes request) {
    handler_ = start(shared_from_this());
    handler_->OnRequest({std::move(request)});
  }

  const std::shared_ptr<Strand>& strand() const override { return strand_; }
  Duration timeout() const override { return Duration::max(); }

  void Send(absl::Cord message, rpc::Escort /*escort*/) override { response_ = std::move(message); }

  void Finish(const absl::Status& status) override {
    if (std::exchange(finished_, true)) return;
    strand_->Post([self = shared_from_this()] { std::exchange(self->handler_, nullptr)->OnEnd(); });
    status.ok() ? reply_(std::move(response_)) : reply_(status);
  }

 private:
  const std::shared_ptr<Strand> strand_;
  Reply<absl::StatusOr<absl::Cord>> reply_;
  std::shared_ptr<rpc::CallHandler> handler_;  // It owns this too, until the call ends.
  absl::Cord response_;
  bool finished_ = false;
};

}  // namespace

void CallInside(std::shared_ptr<Strand> strand, rpc::HandlerFactory start, Bytes request,
                Reply<absl::StatusOr<absl::Cord>> reply) {
  auto call = std::make_shared<InnerCall>(std::move(strand), std::move(reply));
  call->strand()->Post([call, start = std::move(start), request = std::move(request)]() mutable {
    call->Start(start, std::move(request));
  });
}

}  // namespace tidings::cluster
