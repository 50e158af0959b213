#include "server/rpc/grpc_call.h"

#include <optional>

#include "server/rpc/grpc_headers.h"
#include "server/rpc/message_reader.h"

namespace tidings::rpc {
namespace {

// What a call takes here, in HTTP/2, in its handler and as a consumer, with a small response.
constexpr std::size_t kCallBytes = 3 << 10;
constexpr std::size_t kSmallResponseBytes = 256;

// How much a call may have unread, without an escort, when its budget is used up.
constexpr std::size_t kUnreadBytesWhenFull = 8 << 10;

class GrpcCall final : public Call,
                       public Http2Stream::Listener,
                       public MessageReader::Sink,
                       public std::enable_shared_from_this<GrpcCall> {
 public:
  GrpcCall(Http2Stream& stream, std::shared_ptr<Strand> strand, const CallSetup& setup,
           std::string_view peer)
      : stream_(&stream), strand_(std::move(strand)), setup_(setup), peer_(peer) {}

  const std::shared_ptr<Strand>& strand() const override { return strand_; }
  Duration timeout() const override { return timeout_; }

  void Send(absl::Cord message, Escort escort) override {
    if (stream_ == nullptr) {
      if (escort.if_unsent) escort.if_unsent();
      return;
    }
    if (escort.memory.bytes() == 0) {
      if (unread_bytes_ > kUnreadBytesWhenFull && call_budget().room() < kCallBytes)
        return Finish(Overloaded());
      CountUnread(message.size());
    }
    if (!std::exchange(responded_, true)) stream_->Respond(ResponseHeaders());
    stream_->Write(WithMessagePrefix(std::move(message)), std::move(escort));
  }

  void Finish(const absl::Status& status) override {
    if (stream_ == nullptr) return;
    std::vector<Header> trailers = StatusTrailers(status, status_form_);
    if (memory_.bytes() == 0) {  // Refused, but it stays until its client has read that.
      memory_ = Reservation(*setup_.calls);
      memory_.Resize(kCallBytes);
    }
    for (const Header& trailer : trailers) CountUnread(trailer.value.size());
    if (responded_) {
      stream_->End(std::move(trailers));
    } else {
      std::vector<Header> headers = ResponseHeaders();
      for (Header& trailer : trailers) headers.push_back(std::move(trailer));
      stream_->RespondEmpty(headers);
    }
    End();
  }

  void OnHeader(std::string_view name, std::string_view value) override {
    if (name == ":path") {
      route_ = setup_.router(value);
      if (route_ == nullptr) refusal_ = Unimplemented("Tidings has no method {}", Quoted(value));
    } else if (name == "content-type") {
      is_grpc_ = value.starts_with("application/grpc");
    } else if (name == "authorization") {
      if (route_ != nullptr && route_->admit) authorization_ = value;
    } else if (name == kOnBehalfOfHeader) {
      if (route_ != nullptr && route_->admit) on_behalf_of_ = value;
    } else if (name == kWholeStatusHeader) {
      status_form_ = StatusForm::kWhole;
    } else if (name == "grpc-timeout") {
      timeout_ = ParseTimeout(value);
    } else if (name == "grpc-encoding" && value != "identity" && value != "gzip" &&
               value != "deflate") {
      refusal_ = Unimplemented("requests cannot be compressed with {}; use gzip or deflate",
                               Quoted(value));
    }
  }

  void OnHeadersEnd() override {
    if (!is_grpc_ || (route_ == nullptr && refusal_.ok())) {
      stream_->RespondEmpty({{":status", "415"}});
      return End();
    }
    if (refusal_.ok() && route_->admit) refusal_ = Admit();
    if (!refusal_.ok()) return Finish(refusal_);
    memory_ = Reservation(call_budget());
    if (!memory_.TryGrow(kCallBytes)) return Finish(Overloaded());
    reader_.emplace(*route_, *setup_.waiting_room, strand_, *this);
    if (route_->client_streams) StartHandler();
  }

  void OnData(std::string_view data) override {
    if (reading()) reader_->Feed(data);
  }

  void OnDataEnd() override {
    if (reading()) reader_->FeedEnd();
  }

  void OnWritten() override {
    unread_bytes_ = 0;
    memory_.ShrinkTo(kCallBytes);
    if (serving()) handler_->OnWritable();
  }

  void OnTick() override {
    if (!reading()) return;
    reader_->Tick();
    if (only_request_ && std::exchange(only_request_seen_by_tick_, true)) {
      Finish(Unavailable("the call did not end its requests in time; retry it"));
    }
  }

  Wait OnStallCheck() override {
    if (reading() && reader_->CheckStall()) return Wait::kForClient;
    if (only_request_ && awaiting_end_.Check(0) && only_request_->memory.in_demand())
      Finish(TooSlowWhileOthersWait());
    if (serving() || (reading() && reader_->waits_for_memory())) return Wait::kNone;
    return call_budget().room() < kCallBytes ? Wait::kInOthersWay : Wait::kForClient;
  }

  void OnDrain() override {
    draining_ = true;
    if (serving()) handler_->OnDrain();
  }

  void OnClose() override {
    End();
    reader_.reset();
    if (handler_) std::exchange(handler_, nullptr)->OnEnd();
  }

  void OnConsumed(std::size_t bytes) override {
    if (stream_ != nullptr) stream_->Consume(bytes);
  }

  void OnMessage(Request request) override {
    if (stream_ == nullptr) return;
    if (route_->client_streams) return handler_->OnRequest(std::move(request));
    if (only_request_) return Finish(InvalidArgument("this method takes one request, not several"));
    only_request_ = std::move(request);
  }

  void OnMessagesEnd() override {
    if (stream_ == nullptr) return;
    if (route_->client_streams) return handler_->OnRequestsEnd();
    if (!only_request_) return Finish(InvalidArgument("the call has no request; send one"));
    Request request = *std::move(only_request_);
    only_request_.reset();
    StartHandler();
    handler_->OnRequest(std::move(request));
    if (draining_) OnDrain();
  }

  void OnUnreadable(const absl::Status& status) override { Finish(status); }

 private:
  bool reading() const { return stream_ != nullptr && reader_; }
  bool serving() const { return stream_ != nullptr && handler_; }

  absl::Status Admit() {
    TIDINGS_ASSIGN_OR_RETURN(admitted_, route_->admit({std::exchange(authorization_, {}), peer_,
                                                       std::exchange(on_behalf_of_, {})}));
    return absl::OkStatus();
  }

  void StartHandler() {
    handler_ = (route_->admit ? admitted_ : route_->start)(shared_from_this());
  }

  ByteBudget& call_budget() const {
    return route_ != nullptr && route_->call_budget != nullptr ? *route_->call_budget
                                                               : *setup_.calls;
  }

  void CountUnread(std::size_t bytes) {
    unread_bytes_ += bytes;
    if (unread_bytes_ > kSmallResponseBytes) memory_.Resize(kCallBytes + unread_bytes_);
  }

  // The handler may be what called, so it stays until the stream closes.
  void End() {
    stream_ = nullptr;
    only_request_.reset();
  }

  Http2Stream* stream_;  // Null once the call has ended.
  const std::shared_ptr<Strand> strand_;
  const CallSetup& setup_;
  const std::string_view peer_;
  const Route* route_ = nullptr;
  std::string authorization_;
  std::string on_behalf_of_;
  HandlerFactory admitted_;
  absl::Status refusal_;
  Duration timeout_ = Duration::max();
  StatusForm status_form_ = StatusForm::kStandard;
  bool is_grpc_ = false;
  bool responded_ = false;
  bool draining_ = false;
  Reservation memory_;
  std::size_t unread_bytes_ = 0;  // Of responses without an escort.
  StallMeter awaiting_end_;
  std::optional<MessageReader> reader_;
  std::optional<Request> only_request_;
  bool only_request_seen_by_tick_ = false;
  std::shared_ptr<CallHandler> handler_;
};

}  // namespace

std::shared_ptr<Http2Stream::Listener> MakeGrpcCall(Http2Stream& stream,
                                                    std::shared_ptr<Strand> strand,
                                                    const CallSetup& setup, std::string_view peer) {
  return std::make_shared<GrpcCall>(stream, std::move(strand), setup, peer);
}

}  // namespace tidings::rpc
