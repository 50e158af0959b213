#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tests/bench/drivers/pubsub/rpc.h"

namespace tidings::bench::pubsub {

// One StreamingPull call. It lasts as long as the process: if it ends, the run fails.
class PullStream final : public Completion {
 public:
  // Takes an encoded ReceivedMessage.
  using OnMessage = std::function<void(std::string_view)>;

  PullStream(Channel& channel, EventLoop& loop, const std::string& first_request,
             OnMessage on_message);

  // Whether the first request has been sent.
  bool open() const { return state_ == State::kReading; }

  void OnComplete(bool ok) override;

 private:
  enum class State : std::uint8_t { kStarting, kOpening, kReading, kEnding };

  void OnResponse();

  EventLoop& loop_;
  const grpc::Slice first_request_;
  const OnMessage on_message_;
  State state_ = State::kStarting;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call_;
  grpc::ByteBuffer response_;
  grpc::Status status_;
};

}  // namespace tidings::bench::pubsub
