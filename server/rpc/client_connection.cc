#include "server/rpc/client_connection.h"

#include <boost/asio/connect.hpp>

namespace tidings::rpc {
namespace {

constexpr int kSilentTicksBeforePingingServer = 2;
constexpr int kSilentTicksBeforeLeavingServer = 9;

std::string InPlainWords(const std::string& tls_failure) {
  if (tls_failure.ends_with("alert bad certificate")) return "it does not know this broker";
  if (tls_failure == "certificate verify failed") return "what answers there has another key";
  return "TLS failed: " + tls_failure;
}

}  // namespace

ClientConnection::ClientConnection(const Runtime& runtime,
                                   const std::shared_ptr<AsioStrand>& strand, Duration tick,
                                   Outcome outcome)
    : Http2Pump(Transport(Socket(strand->executor())), strand, nullptr),
      runtime_(runtime),
      tick_(tick),
      outcome_(std::move(outcome)),
      resolver_(strand->executor()) {
  holds_output_ = true;
}

void ClientConnection::Connect(const Channel::Options& options) {
  tls_ = options.tls;
  server_ = fmt::format("{}:{}", options.host, options.port);
  timer_ = strand_->MakeTimer([this] { Fail("it did not answer in time"); });
  timer_->FireBy(runtime_.now().instant + options.connect_patience);

  // An address needs no look-up, nor the thread that Asio starts for those.
  Transport::ErrorCode is_name;
  const auto address = boost::asio::ip::make_address(options.host, is_name);
  if (!is_name) return Dial({{address, options.port}});
  resolver_.async_resolve(
      options.host, std::to_string(options.port), boost::asio::ip::resolver_base::numeric_service,
      [this, self = shared_from_this()](Transport::ErrorCode error, const auto& found) {
        if (is_closed()) return;
        error ? OnBroken(error) : Dial(Endpoints(found.begin(), found.end()));
      });
}

void ClientConnection::Dial(const Endpoints& endpoints) {
  boost::asio::async_connect(
      transport_.socket(), endpoints,
      [this, self = shared_from_this()](Transport::ErrorCode error, const auto& /*endpoint*/) {
        if (is_closed()) return;
        Socket& socket = transport_.socket();
        if (!error) std::ignore = socket.set_option(boost::asio::ip::tcp::no_delay(true), error);
        if (!error) std::ignore = socket.non_blocking(true, error);
        if (error) return OnBroken(error);
        transport_.StartTls(*tls_);
        ScheduleWrite();
        Read();
      });
}

void ClientConnection::Carry(const std::shared_ptr<ClientCall>& call) {
  if (outcome_) return waiting_.push_back(call);
  call->Open(*session_);
  KeepTicking();
}

void ClientConnection::OnRead() {
  silent_ticks_ = 0;
  if (!outcome_) return;
  holds_output_ = !transport_.tls()->established();
  ScheduleWrite();
  if (!session_->greeted()) return;
  if (!takes_calls()) return Fail("it is stopping");
  std::exchange(outcome_, nullptr)(absl::OkStatus());
  timer_ = strand_->MakeTimer([this] { Tick(); });
  for (const auto& call : std::exchange(waiting_, {})) {
    if (!call->finished()) Carry(call);
  }
}

void ClientConnection::OnAllWritten() {
  if (session_->finished()) Fail("it is stopping");
}

void ClientConnection::OnBroken(Transport::ErrorCode error) {
  const tls::Session* session = transport_.tls();
  Fail(session != nullptr && !session->failure().empty() ? InPlainWords(session->failure())
                                                         : error.message());
}

void ClientConnection::Fail(std::string_view cause) {
  if (outcome_) {
    const absl::Status status = Unavailable("cannot reach the broker at {}: {}", server_, cause);
    outcome_(status);
    for (const auto& call : waiting_) call->Abort(status);
  }
  Close();
}

void ClientConnection::Close() {
  outcome_ = nullptr;
  waiting_.clear();
  timer_.reset();
  resolver_.cancel();
  Shut();
}

// An idle connection has no timer. The server's pings keep it open.
void ClientConnection::KeepTicking() {
  if (!std::exchange(ticking_, true)) timer_->FireBy(runtime_.now().instant + tick_);
}

void ClientConnection::Tick() {
  ticking_ = false;
  if (!session_->has_streams() && silent_ticks_ == 0) return;
  if (++silent_ticks_ >= kSilentTicksBeforeLeavingServer) return Close();
  if (silent_ticks_ == kSilentTicksBeforePingingServer) session_->Ping();
  KeepTicking();
}

}  // namespace tidings::rpc
