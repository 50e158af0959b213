#include "tests/bench/drivers/pubsub/pull_stream.h"

#include <utility>

#include "tests/bench/drivers/pubsub/protocol.h"
#include "tests/bench/drivers/pubsub/wire.h"

namespace tidings::bench::pubsub {

PullStream::PullStream(Channel& channel, EventLoop& loop, const std::string& first_request,
                       OnMessage on_message)
    : loop_(loop),
      first_request_(first_request),
      on_message_(std::move(on_message)),
      call_(channel.PrepareStream(method::kStreamingPull, context_)) {
  call_->StartCall(this);
}

void PullStream::OnComplete(bool ok) {
  if (!ok && state_ != State::kEnding) {
    state_ = State::kEnding;
    call_->Finish(&status_, this);
    return;
  }
  switch (state_) {
    case State::kStarting:
      state_ = State::kOpening;
      call_->Write(grpc::ByteBuffer(&first_request_, 1), this);
      break;
    case State::kOpening:
      state_ = State::kReading;
      call_->Read(&response_, this);
      break;
    case State::kReading:
      OnResponse();
      break;
    case State::kEnding:
      FailCall(method::kStreamingPull, status_);
  }
}

void PullStream::OnResponse() {
  const std::string_view response = loop_.Flatten(response_);
  call_->Read(&response_, this);
  ForEachField(response, [this](int field, std::string_view message) {
    if (field == StreamingPullResponse::kReceivedMessages) on_message_(message);
  });
}

}  // namespace tidings::bench::pubsub
