#include "server/rpc/message_reader.h"

#include <boost/endian/conversion.hpp>

#include "server/rpc/inflate.h"

namespace tidings::rpc {
namespace {

// What a call costs besides its request's bytes, roughly.
constexpr std::size_t kRequestOverheadBytes = 1024;

}  // namespace

MessageReader::MessageReader(const Route& route, ByteBudget& waiting_room,
                             std::shared_ptr<Strand> strand, Sink& sink)
    : route_(route), strand_(std::move(strand)), sink_(sink), held_memory_(waiting_room) {}

void MessageReader::Feed(std::string_view data) {
  progressed_ = true;
  const std::string_view rest = Read(data);
  if (state_ != State::kWaitingForMemory) return;
  if (!held_memory_.TryGrow(rest.size())) {
    return Fail(Unavailable("the broker is overloaded; retry the call, or send less at once"));
  }
  held_.append(rest);
}

void MessageReader::FeedEnd() {
  ended_ = true;
  if (state_ == State::kWaitingForMemory || state_ == State::kDone) return;
  if (state_ == State::kBody || prefix_size_ > 0) {
    return Fail(InvalidArgument("the call ended in the middle of a request"));
  }
  state_ = State::kDone;
  sink_.OnMessagesEnd();
}

void MessageReader::Tick() {
  if (!std::exchange(progressed_, false) && state_ == State::kBody) {
    Fail(Unavailable("the rest of the request did not arrive in time; retry the call"));
  }
}

std::string_view MessageReader::Read(std::string_view data) {
  const std::size_t offered = data.size();
  while (state_ == State::kBody || (state_ == State::kPrefix && !data.empty())) {
    if (state_ == State::kPrefix) {
      prefix_[prefix_size_++] = static_cast<unsigned char>(data.front());
      data.remove_prefix(1);
      if (prefix_size_ == prefix_.size()) StartMessage();
      continue;
    }
    const std::string_view part = data.substr(0, body_.room());
    body_.Append(part);
    data.remove_prefix(part.size());
    if (body_.room() > 0) break;
    EndMessage();
  }
  if (state_ != State::kDone) sink_.OnConsumed(offered - data.size());
  return data;
}

std::size_t MessageReader::length() const { return boost::endian::load_big_u32(&prefix_[1]); }

void MessageReader::StartMessage() {
  prefix_size_ = 0;
  if (length() > route_.max_request_bytes) return Fail(RequestTooLarge(route_.max_request_bytes));
  const std::size_t needed =
      kRequestOverheadBytes + (compressed() ? route_.max_request_bytes : length());
  if (Reservation memory(*route_.request_budget); memory.TryGrow(needed)) {
    return StartBody(std::move(memory));
  }
  state_ = State::kWaitingForMemory;
  route_.request_budget->Reserve(needed,
                                 OnStrand(strand_, lifetime_.Guard([this](Reservation memory) {
                                   if (state_ != State::kWaitingForMemory) return;
                                   StartBody(std::move(memory));
                                   ReadHeld();
                                 })));
}

void MessageReader::StartBody(Reservation memory) {
  state_ = State::kBody;
  progressed_ = true;
  body_memory_ = std::move(memory);
  body_ = BytesBuilder(length());
}

void MessageReader::ReadHeld() {
  const std::string held = std::exchange(held_, {});
  const std::string_view rest = Read(held);
  if (state_ == State::kWaitingForMemory) held_ = rest;
  held_memory_.ShrinkTo(held_.size());
  if (ended_) FeedEnd();
}

void MessageReader::EndMessage() {
  state_ = State::kPrefix;
  Request request{std::exchange(body_, {}).Take(), std::move(body_memory_)};
  if (compressed()) {
    absl::StatusOr<Bytes> plain = Inflate(request.bytes.view(), route_.max_request_bytes);
    if (!plain.ok()) return Fail(plain.status());
    request.bytes = *std::move(plain);
    request.memory.ShrinkTo(kRequestOverheadBytes + request.bytes.size());
  }
  sink_.OnMessage(std::move(request));
}

void MessageReader::Fail(const absl::Status& status) {
  state_ = State::kDone;
  body_ = {};
  body_memory_.ShrinkTo(0);
  sink_.OnUnreadable(status);
}

}  // namespace tidings::rpc
