#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "server/rpc/call.h"
#include "server/rpc/stall_meter.h"

namespace tidings::rpc {

// Each gRPC message follows a flag that says if it is compressed, and its length.
inline constexpr std::size_t kMessagePrefixBytes = 5;

absl::Cord WithMessagePrefix(absl::Cord message);

// Cuts the body of a call into requests, within the route's limits on size and memory. A client
// reads responses with it in the same way.
//
// A request's memory is reserved before it is read. Until there is room its bytes are held back,
// not consumed, which stops the client at the end of the stream's window.
class MessageReader {
 public:
  class Sink {
   public:
    virtual ~Sink() = default;

    virtual void OnConsumed(std::size_t bytes) = 0;
    virtual void OnMessage(Request request) = 0;
    virtual void OnMessagesEnd() = 0;
    virtual void OnUnreadable(const absl::Status& status) = 0;  // Nothing follows.

    // If not, the message is held back, with no memory reserved, until AskAgain().
    virtual bool IsReadyFor(std::size_t /*length*/) const { return true; }
    virtual void OnReserved(std::size_t /*length*/) {}
  };

  // Bytes held back count against `waiting_room`. When that is full too, the call is refused.
  MessageReader(const Route& route, ByteBudget& waiting_room, std::shared_ptr<Strand> strand,
                Sink& sink);

  void Feed(std::string_view data);
  void FeedEnd();
  void AskAgain();

  // Gives up on a client that reserved memory for a request and sent nothing since the last tick.
  void Tick();

  // Gives up sooner, and on a trickle too, if others wait for that memory. Returns whether a
  // request is being read.
  bool CheckStall();

  bool waits_for_memory() const { return state_ == State::kWaitingForMemory; }

 private:
  enum class State : std::uint8_t { kPrefix, kWaitingForSink, kWaitingForMemory, kBody, kDone };

  std::string_view Read(std::string_view data);
  void StartMessage();
  void StartBody(Reservation memory);
  void ReadHeld();
  void EndMessage();
  void Fail(const absl::Status& status);
  bool holds_back() const { return state_ == State::kWaitingForSink || waits_for_memory(); }
  bool compressed() const { return prefix_[0] != 0; }
  std::size_t length() const;

  const Route& route_;
  const std::shared_ptr<Strand> strand_;
  Sink& sink_;
  State state_ = State::kPrefix;
  std::array<unsigned char, kMessagePrefixBytes> prefix_{};
  std::size_t prefix_size_ = 0;
  BytesBuilder body_;
  Reservation body_memory_;
  std::vector<char> held_;
  Reservation held_memory_;
  std::uint64_t read_bytes_ = 0;
  StallMeter stall_meter_;
  bool ended_ = false;
  bool progressed_ = false;
  Lifetime lifetime_;
};

}  // namespace tidings::rpc
