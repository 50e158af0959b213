#include "server/rpc/message_reader.h"

#include <boost/endian/conversion.hpp>

#include "server/rpc/http2_session.h"
#include "server/rpc/inflate.h"

namespace tidings::rpc {
namespace {

// What a call costs besides its request's bytes, roughly.
constexpr std::size_t kRequestOverheadBytes = 1024;

}  // namespace

absl::Cord WithMessagePrefix(absl::Cord message) {
  std::array<unsigned char, kMessagePrefixBytes> prefix{};
  boost::endian::store_big_u32(&prefix[1], static_cast<std::uint32_t>(message.size()));
  message.Prepend(absl::string_view(reinterpret_cast<const char*>(prefix.data()), prefix.size()));
  return message;
}

MessageReader::MessageReader(const Route& route, ByteBudget& waiting_room,
                             std::shared_ptr<Strand> strand, Sink& sink)
    : route_(route), strand_(std::move(strand)), sink_(sink), held_memory_(waiting_room) {}

void MessageReader::Feed(std::string_view data) {
  progressed_ = true;
  const std::string_view rest = Read(data);
  if (!holds_back()) return;
  // Grown by hand, since spare capacity is memory too.
  if (const std::size_t size = held_.size() + rest.size(); size > held_memory_.bytes()) {
    const std::size_t capacity = std::max(size, std::min(2 * held_.size(), kStreamWindowBytes));
    if (!held_memory_.TryGrow(capacity - held_memory_.bytes())) return Fail(Overloaded());
    held_.reserve(capacity);
  }
  held_.insert(held_.end(), rest.begin(), rest.end());
}

void MessageReader::FeedEnd() {
  ended_ = true;
  if (holds_back() || state_ == State::kDone) return;
  if (state_ == State::kBody || prefix_size_ > 0) {
    return Fail(InvalidArgument("the call ended in the middle of a request"));
  }
  state_ = State::kDone;
  sink_.OnMessagesEnd();
}

void MessageReader::AskAgain() {
  if (state_ != State::kWaitingForSink) return;
  StartMessage();
  if (state_ == State::kBody) ReadHeld();
}

void MessageReader::Tick() {
  if (!std::exchange(progressed_, false) && state_ == State::kBody) {
    Fail(Unavailable("the rest of the request did not arrive in time; retry the call"));
  }
}

bool MessageReader::CheckStall() {
  if (state_ == State::kBody && stall_meter_.Check(read_bytes_) && body_memory_.in_demand())
    Fail(TooSlowWhileOthersWait());
  return state_ == State::kBody;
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
    read_bytes_ += part.size();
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
  if (!sink_.IsReadyFor(length())) {
    state_ = State::kWaitingForSink;
    return;
  }
  const std::size_t needed = kRequestOverheadBytes + route_.work_bytes +
                             (compressed() ? route_.max_request_bytes : length());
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
  stall_meter_.Forgive();
  body_memory_ = std::move(memory);
  body_ = BytesBuilder(length());
  sink_.OnReserved(length());
}

void MessageReader::ReadHeld() {
  const std::vector<char> held = std::exchange(held_, {});
  const std::string_view rest = Read({held.data(), held.size()});
  if (holds_back()) held_.assign(rest.begin(), rest.end());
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
    request.memory.ShrinkTo(kRequestOverheadBytes + route_.work_bytes + request.bytes.size());
  }
  sink_.OnMessage(std::move(request));
}

void MessageReader::Fail(const absl::Status& status) {
  state_ = State::kDone;
  body_ = {};
  body_memory_.ShrinkTo(0);
  held_ = std::vector<char>();
  held_memory_.ShrinkTo(0);
  sink_.OnUnreadable(status);
}

}  // namespace tidings::rpc
