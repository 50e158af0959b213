#include "server/rpc/grpc_connection.h"

#include "server/rpc/grpc_call.h"
#include "server/rpc/http2_pump.h"

namespace tidings::rpc {
namespace {

constexpr int kSilentTicksBeforePing = 2;
constexpr int kSilentTicksBeforeClose = 6;

// Serves one client's calls, and notices a client that has stalled or vanished.
class GrpcConnection final : public Connection, public Http2Pump {
 public:
  GrpcConnection(Accepted accepted, const Runtime& runtime, const CallSetup& setup,
                 const MemoryBudget& budget, GrpcLimits limits)
      : Http2Pump(std::move(accepted.transport), std::move(accepted.strand),
                  [this, &setup](Http2Stream& stream) {
                    return MakeGrpcCall(stream, strand_, setup, peer_);
                  }),
        peer_(transport_.peer()),
        runtime_(runtime),
        budget_(budget),
        limits_(limits),
        memory_(std::move(accepted.memory)),
        idle_bytes_(memory_.bytes()),
        on_closed_(std::move(accepted.on_closed)),
        first_bytes_(std::move(accepted.first_bytes)) {}

  void Start() override;
  void Drain() override;
  void Close() override;

 private:
  void OnRead() override;
  void OnWriting() override { WatchForStalls(); }
  void OnAllWritten() override;
  void OnBuffersChanged() override { memory_.Resize(idle_bytes_ + buffer_bytes()); }
  void OnBroken(Transport::ErrorCode /*error*/) override { Close(); }

  // Speed for some must not cost others their connection.
  bool MayGrowInput() const override {
    return budget_.connections.room() > budget_.connections.limit() / 4;
  }

  void Tick();
  void WatchForStalls();
  void CheckStalls();

  const std::string peer_;
  const Runtime& runtime_;
  const MemoryBudget& budget_;
  const GrpcLimits limits_;
  Reservation memory_;
  const std::size_t idle_bytes_;
  Task on_closed_;
  std::string first_bytes_;
  std::unique_ptr<Timer> ticker_;
  std::unique_ptr<Timer> stall_check_;
  StallMeter output_meter_;
  bool watching_ = false;
  int silent_ticks_ = 0;
};

void GrpcConnection::Start() {
  stall_check_ = strand_->MakeTimer([this] { CheckStalls(); });
  WatchForStalls();
  if (!session_->Receive(std::string(std::move(first_bytes_)))) return Close();
  ticker_ = strand_->MakeTimer([this] { Tick(); });
  ticker_->FireBy(runtime_.now().instant + limits_.tick);
  Read();
}

void GrpcConnection::Drain() {
  if (session_) session_->Drain();
}

void GrpcConnection::OnRead() {
  WatchForStalls();
  if (std::exchange(silent_ticks_, 0) >= kSilentTicksBeforePing) ShrinkInput();
}

void GrpcConnection::OnAllWritten() {
  output_meter_.Forgive();
  // Closing with input unread would reset the connection, and the client could lose our last
  // responses. The pending read ends when the client closes its side.
  if (session_->finished()) transport_.EndWrites();
}

void GrpcConnection::Tick() {
  if (++silent_ticks_ >= kSilentTicksBeforeClose) return Close();
  if (silent_ticks_ == kSilentTicksBeforePing) session_->Ping();
  session_->Tick();
  ticker_->FireBy(runtime_.now().instant + limits_.tick);
}

void GrpcConnection::WatchForStalls() {
  if (session_ && !std::exchange(watching_, true))
    stall_check_->FireBy(runtime_.now().instant + limits_.stall_check);
}

// With the socket's buffer full no stream can be reset, so the whole connection goes.
void GrpcConnection::CheckStalls() {
  watching_ = false;
  if (is_writing() && output_meter_.Check(written()) &&
      (session_->IsOutputInDemand() || budget_.calls.room() == 0 ||
       budget_.connections.room() == 0)) {
    return Close();
  }
  if (session_->CheckStalls() || is_writing()) WatchForStalls();
}

void GrpcConnection::Close() {
  if (!session_) return;
  Shut();
  ticker_.reset();
  stall_check_.reset();
  memory_.ShrinkTo(0);
  on_closed_();
}

}  // namespace

Protocol GrpcProtocol(const Runtime& runtime, Router router, MemoryBudget& memory,
                      GrpcLimits limits) {
  return [&runtime, &memory, limits,
          setup = CallSetup{std::move(router), &memory.waiting_room, &memory.calls}](
             Accepted accepted) {
    return std::make_shared<GrpcConnection>(std::move(accepted), runtime, setup, memory, limits);
  };
}

}  // namespace tidings::rpc
