#include "server/rpc/http2_pump.h"

#include <boost/asio/post.hpp>

namespace tidings::rpc {
namespace {

// The read buffer follows the traffic, so that idle connections are cheap.
constexpr std::size_t kMinInputBytes = 4 << 10;
constexpr std::size_t kMaxInputBytes = 256 << 10;
constexpr int kSmallReadsBeforeShrinking = 64;

constexpr std::size_t kMaxOutputBytes = 1 << 20;

Transport::ErrorCode ProtocolFault() {
  return make_error_code(boost::system::errc::protocol_error);
}

}  // namespace

Http2Pump::Http2Pump(Transport transport, std::shared_ptr<AsioStrand> strand,
                     Http2Session::ListenerFactory make_listener)
    : transport_(std::move(transport)),
      strand_(std::move(strand)),
      session_(std::in_place, std::move(make_listener), [this] { ScheduleWrite(); }),
      input_(kMinInputBytes) {}

Http2Pump::~Http2Pump() {
  write_scheduled_ = true;
  session_.reset();
}

void Http2Pump::Read() {
  transport_.socket().async_read_some(
      boost::asio::buffer(input_),
      [this, self = shared_from_this()](Transport::ErrorCode error, std::size_t size) {
        if (!session_) return;
        if (error) return OnBroken(error);
        const auto receive = [this](std::string_view bytes) { return session_->Receive(bytes); };
        if (!transport_.Decode({input_.data(), size}, receive)) return OnBroken(ProtocolFault());
        FitInputTo(size);
        OnRead();
        if (session_) Read();
      });
}

void Http2Pump::FitInputTo(std::size_t read_bytes) {
  small_reads_ = read_bytes < input_.size() / 8 ? small_reads_ + 1 : 0;
  if (read_bytes == input_.size() && read_bytes < kMaxInputBytes) {
    if (MayGrowInput()) ResizeInput(read_bytes * 4);
  } else if (input_.size() > kMinInputBytes && small_reads_ == kSmallReadsBeforeShrinking) {
    ResizeInput(input_.size() / 4);
  }
}

void Http2Pump::ShrinkInput() {
  if (input_.size() > kMinInputBytes) ResizeInput(kMinInputBytes);
}

void Http2Pump::ResizeInput(std::size_t size) {
  input_ = std::vector<char>(size);
  small_reads_ = 0;
  OnBuffersChanged();
}

std::size_t Http2Pump::buffer_bytes() const {
  return input_.size() - kMinInputBytes + output_.size();
}

// Posted, so that frames that are ready together leave together.
void Http2Pump::ScheduleWrite() {
  if (std::exchange(write_scheduled_, true)) return;
  boost::asio::post(strand_->executor(), [this, self = shared_from_this()] { Write(); });
}

void Http2Pump::Write() {
  if (!session_) return;
  OnWriting();
  for (bool is_all = false; !is_all;) {
    if (!holds_output_ && !session_->Produce(output_, kMaxOutputBytes))
      return OnBroken(ProtocolFault());
    is_all = output_.empty();
    const Transport::ErrorCode error = transport_.Write(output_);
    if (error == boost::asio::error::would_block) {
      OnBuffersChanged();
      return transport_.socket().async_wait(
          Socket::wait_write, [this, self = shared_from_this()](Transport::ErrorCode) { Write(); });
    }
    if (error) return OnBroken(error);
  }
  write_scheduled_ = false;
  OnBuffersChanged();
  OnAllWritten();
}

void Http2Pump::Shut() {
  write_scheduled_ = true;
  session_.reset();
  output_.Clear();
  transport_.Close();
}

}  // namespace tidings::rpc
