#include "server/rpc/client_call.h"

#include <limits>

namespace tidings::rpc {

ByteBudget& UnlimitedBudget() {
  static ByteBudget budget(std::numeric_limits<std::size_t>::max() / 2);
  return budget;
}

ClientCall::ClientCall(CallHead head, std::shared_ptr<ClientSetup> setup,
                       std::shared_ptr<CallMailbox> mailbox)
    : head_(std::move(head)),
      setup_(std::move(setup)),
      mailbox_(std::move(mailbox)),
      requests_ended_(head_.only_request.has_value()) {}

void ClientCall::Open(Http2Session& session) {
  std::optional<absl::Cord> only_request = std::move(head_.only_request);
  const absl::StatusOr<std::vector<Header>> headers = RequestHeaders(std::move(head_));
  if (!headers.ok()) return Abort(headers.status());
  opened_ = true;
  // The window bounds what is held back, so no response is refused for want of room to wait.
  reader_.emplace(setup_->responses, UnlimitedBudget(), setup_->strand, *this);
  stream_ = &session.StartRequest(*headers, shared_from_this());
  if (only_request) stream_->Write(WithMessagePrefix(*std::move(only_request)));
  for (auto& [request, memory] : std::exchange(early_requests_, {}))
    stream_->Write(std::move(request), {std::move(memory)});
  if (requests_ended_) stream_->End({});
}

void ClientCall::Send(absl::Cord request, Reservation memory) {
  if (finished() || requests_ended_) return;
  request = WithMessagePrefix(std::move(request));
  if (stream_ != nullptr) {
    stream_->Write(std::move(request), {std::move(memory)});
  } else if (!opened_) {
    early_requests_.emplace_back(std::move(request), std::move(memory));
  }
}

void ClientCall::EndRequests() {
  if (!std::exchange(requests_ended_, true) && stream_ != nullptr) stream_->End({});
}

void ClientCall::Resume(std::size_t responses) {
  if (finished()) return;
  Allow(window_.DealWith(responses));
  reader_->AskAgain();
}

void ClientCall::Abort(const absl::Status& status) {
  if (finished()) return;
  if (stream_ != nullptr) std::exchange(stream_, nullptr)->Cancel();
  reader_.reset();
  head_ = {};
  early_requests_.clear();
  Finish(status);
}

void ClientCall::OnHeader(std::string_view name, std::string_view value) {
  trailers_.OnHeader(name, value);
}

void ClientCall::OnData(std::string_view data) {
  if (!finished()) reader_->Feed(data);
}

void ClientCall::OnDataEnd() {
  responses_ended_ = true;
  if (!finished()) reader_->FeedEnd();
}

void ClientCall::OnClose() {
  const Http2Stream* stream = std::exchange(stream_, nullptr);
  if (finished() || responses_ended_) return;
  may_have_arrived_ = stream->may_have_arrived();
  Abort(stream->was_too_slow()
            ? ResourceExhausted("responses were read too slowly while others waited for memory")
            : Unavailable("the call to the broker at {} broke off; retry it", setup_->server));
}

bool ClientCall::IsReadyFor(std::size_t length) const {
  return window_.CanBegin(kMessagePrefixBytes + length);
}

void ClientCall::OnReserved(std::size_t length) {
  Allow(window_.Begin(kMessagePrefixBytes + length));
}

void ClientCall::OnMessage(Request response) { mailbox_->Put(std::move(response)); }

void ClientCall::OnMessagesEnd() { Finish(trailers_.status()); }

// Posted, as the reader cannot be destroyed from inside.
void ClientCall::OnUnreadable(const absl::Status& status) {
  setup_->strand->Post([this, self = shared_from_this(), status] {
    Abort(Internal("the broker at {} sent a response that cannot be read ({})", setup_->server,
                   MessageOf(status)));
  });
}

void ClientCall::Allow(std::size_t bytes) {
  if (bytes > 0 && stream_ != nullptr) stream_->Allow(bytes);
}

// Once its listener has heard, another thread may destroy this call.
void ClientCall::Finish(absl::Status status) {
  setup_->unfinished.erase(this);
  trailers_ = {};
  CallMailbox::Ending ending{std::move(status), opened_ && may_have_arrived_};
  std::exchange(mailbox_, nullptr)->Put(std::move(ending));
}

}  // namespace tidings::rpc
