#include "server/rpc/grpc_channel.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <set>

#include "server/rpc/client_connection.h"

namespace tidings::rpc {
namespace {

constexpr std::size_t kMaxResponseBytes = 128 << 20;
constexpr int kTicksBeforeWarning = 2;

// Gives each call of a channel a connection. Use it only on its strand.
class Dialer : public std::enable_shared_from_this<Dialer> {
 public:
  Dialer(const Runtime& runtime, std::shared_ptr<AsioStrand> strand,
         std::shared_ptr<ClientSetup> setup, Channel::Options options, Duration tick)
      : runtime_(runtime),
        strand_(std::move(strand)),
        setup_(std::move(setup)),
        options_(std::move(options)),
        tick_(tick) {}

  void Start(const std::shared_ptr<ClientCall>& call) {
    if (closed_) return call->Abort(Closed());
    setup_->unfinished.insert(call.get());
    if (connections_.empty() || !connections_.back()->takes_calls()) Connect();
    connections_.back()->Carry(call);
  }

  void Close() {
    closed_ = true;
    for (ClientCall* call : std::exchange(setup_->unfinished, {})) call->Abort(Closed());
    for (const auto& connection : std::exchange(connections_, {})) connection->Close();
  }

 private:
  absl::Status Closed() const {
    return Unavailable("the link to the broker at {} is closed; retry the call", setup_->server);
  }

  void Connect() {
    std::erase_if(connections_, [](const auto& connection) { return connection->is_closed(); });
    connections_.push_back(std::make_shared<ClientConnection>(
        runtime_, strand_, tick_, [weak = weak_from_this()](const absl::Status& outcome) {
          if (const auto self = weak.lock()) self->Report(outcome);
        }));
    connections_.back()->Connect(options_);
  }

  // A broker that has just joined is refused until the others hear of it, which is no fault.
  void Report(const absl::Status& outcome) {
    if (outcome.ok()) {
      failing_since_ = kNever;
      return reported_.clear();
    }
    const Instant now = runtime_.now().instant;
    failing_since_ = std::min(failing_since_, now);
    if (now - failing_since_ >= kTicksBeforeWarning * tick_ &&
        reported_.emplace(MessageOf(outcome)).second)
      spdlog::warn("This broker {}", MessageOf(outcome));
  }

  const Runtime& runtime_;
  const std::shared_ptr<AsioStrand> strand_;
  const std::shared_ptr<ClientSetup> setup_;
  const Channel::Options options_;
  const Duration tick_;
  std::vector<std::shared_ptr<ClientConnection>> connections_;  // Only the last takes calls.
  std::set<std::string> reported_;                              // Since one was last made.
  Instant failing_since_ = kNever;
  bool closed_ = false;
};

// It closes by itself once it and its calls are dropped.
class GrpcChannel final : public Channel, public std::enable_shared_from_this<GrpcChannel> {
 public:
  GrpcChannel(AsioRuntime& runtime, Options options, Duration tick)
      : strand_(std::make_shared<AsioStrand>(runtime.io())) {
    setup_->strand = strand_;
    setup_->server = fmt::format("{}:{}", options.host, options.port);
    setup_->responses = {
        .max_request_bytes = kMaxResponseBytes,
        .request_budget = options.responses != nullptr ? options.responses : &UnlimitedBudget()};
    dialer_ = std::make_shared<Dialer>(runtime, strand_, setup_, std::move(options), tick);
  }

  ~GrpcChannel() override { Close(); }

  std::unique_ptr<OutgoingCall> Start(CallHead head, std::shared_ptr<Strand> strand,
                                      OutgoingCall::Listener& listener) override {
    auto mailbox = std::make_shared<CallMailbox>(std::move(strand), listener);
    auto call = std::make_shared<ClientCall>(std::move(head), setup_, mailbox);
    Post([dialer = dialer_, call] { dialer->Start(call); });
    return std::make_unique<Handle>(shared_from_this(), std::move(call), std::move(mailbox));
  }

  void Close() override {
    Post([dialer = dialer_] { dialer->Close(); });
  }

 private:
  // Passes what the caller does to the channel's strand.
  class Handle final : public OutgoingCall {
   public:
    Handle(std::shared_ptr<GrpcChannel> channel, std::shared_ptr<ClientCall> call,
           std::shared_ptr<CallMailbox> mailbox)
        : channel_(std::move(channel)), call_(std::move(call)), mailbox_(std::move(mailbox)) {}

    ~Handle() override {
      Tell([](ClientCall& call) { call.Abort(absl::CancelledError()); });
      mailbox_->StopListening();
    }

    void Send(absl::Cord request, Reservation memory) override {
      Tell([request = std::move(request), memory = std::move(memory)](ClientCall& call) mutable {
        call.Send(std::move(request), std::move(memory));
      });
    }

    void EndRequests() override {
      Tell([](ClientCall& call) { call.EndRequests(); });
    }

    void Resume() override {
      if (const std::size_t heard = mailbox_->TakeResponsesHeard(); heard > 0)
        Tell([heard](ClientCall& call) { call.Resume(heard); });
    }

   private:
    template <typename Order>
    void Tell(Order order) {
      if (mailbox_->is_listening())
        channel_->Post([call = call_, order = std::move(order)]() mutable { order(*call); });
    }

    const std::shared_ptr<GrpcChannel> channel_;
    const std::shared_ptr<ClientCall> call_;
    const std::shared_ptr<CallMailbox> mailbox_;
  };

  template <typename Function>
  void Post(Function function) {
    boost::asio::post(strand_->executor(), std::move(function));
  }

  const std::shared_ptr<AsioStrand> strand_;
  const std::shared_ptr<ClientSetup> setup_ = std::make_shared<ClientSetup>();
  std::shared_ptr<Dialer> dialer_;
};

}  // namespace

std::shared_ptr<Channel> MakeGrpcChannel(AsioRuntime& runtime, Channel::Options options,
                                         Duration tick) {
  return std::make_shared<GrpcChannel>(runtime, std::move(options), tick);
}

std::shared_ptr<Channel> Channel::Make(AsioRuntime& runtime, Options options) {
  return MakeGrpcChannel(runtime, std::move(options), std::chrono::seconds(1));
}

}  // namespace tidings::rpc
