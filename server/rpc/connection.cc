#include "server/rpc/connection.h"

#include <absl/container/inlined_vector.h>

#include <boost/asio/post.hpp>

namespace tidings::rpc {
namespace {

// The read buffer follows the traffic, so that idle connections are cheap.
constexpr std::size_t kMinInputBytes = 4 << 10;
constexpr std::size_t kMaxInputBytes = 256 << 10;
constexpr int kSmallReadsBeforeShrinking = 64;

constexpr std::size_t kMaxOutputBytes = 1 << 20;
constexpr std::size_t kMaxBuffersPerWrite = 64;  // Asio passes no more to the kernel.

// A silent client is pinged after one or two ticks, and dropped if it stays silent.
constexpr std::chrono::seconds kTick{20};
constexpr int kSilentTicksBeforePing = 2;
constexpr int kSilentTicksBeforeClose = 6;

}  // namespace

Connection::Connection(Socket socket, std::shared_ptr<AsioStrand> strand, const Runtime& runtime,
                       const CallSetup& setup, Callback<Connection*> on_closed)
    : socket_(std::move(socket)),
      strand_(std::move(strand)),
      runtime_(runtime),
      setup_(setup),
      on_closed_(std::move(on_closed)),
      input_(kMinInputBytes) {}

void Connection::Start() {
  strand_->Post([this, self = shared_from_this()] {
    boost::system::error_code ignored;  // The first read reports a broken socket.
    std::ignore = socket_.set_option(boost::asio::ip::tcp::no_delay(true), ignored);
    std::ignore = socket_.non_blocking(true, ignored);
    session_.emplace([this](Http2Stream& stream) { return MakeGrpcCall(stream, strand_, setup_); },
                     [this] { ScheduleWrite(); });
    ticker_ = strand_->MakeTimer([this] { Tick(); });
    ticker_->FireBy(runtime_.now().instant + kTick);
    ScheduleWrite();
    Read();
  });
}

void Connection::Drain() {
  strand_->Post([this, self = shared_from_this()] {
    if (session_) session_->Drain();
  });
}

void Connection::Abort() {
  strand_->Post([this, self = shared_from_this()] { Close(); });
}

void Connection::Read() {
  socket_.async_read_some(
      boost::asio::buffer(input_),
      [this, self = shared_from_this()](boost::system::error_code error, std::size_t size) {
        if (error || !session_ || !session_->Receive({input_.data(), size})) return Close();
        OnRead(size);
        Read();
      });
}

void Connection::OnRead(std::size_t size) {
  silent_ticks_ = 0;
  small_reads_ = size < input_.size() / 8 ? small_reads_ + 1 : 0;
  if (size == input_.size() && size < kMaxInputBytes) {
    input_ = std::vector<char>(size * 4);
  } else if (small_reads_ == kSmallReadsBeforeShrinking && input_.size() > kMinInputBytes) {
    input_ = std::vector<char>(input_.size() / 4);
    small_reads_ = 0;
  }
}

// Posted, so that responses that are ready together leave together.
void Connection::ScheduleWrite() {
  if (std::exchange(write_scheduled_, true)) return;
  boost::asio::post(strand_->executor(), [this, self = shared_from_this()] { Write(); });
}

void Connection::Write() {
  while (session_) {
    if (!session_->Produce(output_, kMaxOutputBytes)) return Close();
    if (output_.empty()) break;

    absl::InlinedVector<boost::asio::const_buffer, kMaxBuffersPerWrite> buffers;
    for (const absl::string_view chunk : output_.Chunks()) {
      buffers.emplace_back(chunk.data(), chunk.size());
      if (buffers.size() == kMaxBuffersPerWrite) break;
    }
    boost::system::error_code error;
    output_.RemovePrefix(socket_.write_some(buffers, error));
    if (error == boost::asio::error::would_block) {
      return socket_.async_wait(Socket::wait_write, [this, self = shared_from_this()](
                                                        boost::system::error_code) { Write(); });
    }
    if (error) return Close();
  }
  write_scheduled_ = false;
  if (session_ && session_->finished()) {
    // Closing with input unread would reset the connection, and the client could lose our last
    // responses. The pending read ends when the client closes its side.
    boost::system::error_code ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
  }
}

void Connection::Tick() {
  if (++silent_ticks_ >= kSilentTicksBeforeClose) return Abort();
  if (silent_ticks_ == kSilentTicksBeforePing) session_->Ping();
  session_->Tick();
  ticker_->FireBy(runtime_.now().instant + kTick);
}

void Connection::Close() {
  if (!session_) return;
  write_scheduled_ = true;
  session_.reset();
  ticker_.reset();
  output_.Clear();
  boost::system::error_code ignored;
  std::ignore = socket_.close(ignored);
  on_closed_(this);
}

}  // namespace tidings::rpc
