#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "server/rpc/http2_session.h"
#include "server/rpc/transport.h"

namespace tidings::rpc {

// Moves bytes between a socket and its HTTP/2 session, on either side. Use it only on its strand.
class Http2Pump : public std::enable_shared_from_this<Http2Pump> {
 public:
  virtual ~Http2Pump();

 protected:
  // `make_listener` is as for Http2Session.
  Http2Pump(Transport transport, std::shared_ptr<AsioStrand> strand,
            Http2Session::ListenerFactory make_listener);

  void Read();  // From now on.
  void ScheduleWrite();
  void ShrinkInput();  // Only in OnRead().

  // Closes the streams and the socket.
  void Shut();

  bool is_writing() const { return write_scheduled_; }
  std::uint64_t written() const { return session_->produced() - output_.size(); }

  // Beyond what an idle connection has.
  std::size_t buffer_bytes() const;

  Transport transport_;
  const std::shared_ptr<AsioStrand> strand_;
  std::optional<Http2Session> session_;  // Empty once shut.
  bool holds_output_ = false;            // Until TLS can carry it.

 private:
  virtual void OnRead() = 0;
  virtual void OnWriting() {}
  virtual void OnAllWritten() = 0;
  virtual void OnBuffersChanged() {}
  virtual bool MayGrowInput() const { return true; }
  virtual void OnBroken(Transport::ErrorCode error) = 0;  // It must call Shut().

  void FitInputTo(std::size_t read_bytes);
  void ResizeInput(std::size_t size);
  void Write();

  std::vector<char> input_;
  int small_reads_ = 0;
  absl::Cord output_;
  bool write_scheduled_ = false;
};

}  // namespace tidings::rpc
