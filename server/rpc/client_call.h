#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/rpc/call_mailbox.h"
#include "server/rpc/grpc_headers.h"
#include "server/rpc/message_reader.h"
#include "server/rpc/response_window.h"

namespace tidings::rpc {

class ClientCall;

ByteBudget& UnlimitedBudget();

// What all calls of a channel share.
struct ClientSetup {
  std::shared_ptr<Strand> strand;
  std::string server;  // For errors.
  Route responses;     // Their limit and their budget.
  absl::flat_hash_set<ClientCall*> unfinished;
};

// The client's side of the gRPC protocol for one call. Use it only on its channel's strand, and
// keep it until it has finished, which can be after its stream has closed.
class ClientCall final : public Http2Stream::Listener,
                         public MessageReader::Sink,
                         public std::enable_shared_from_this<ClientCall> {
 public:
  ClientCall(CallHead head, std::shared_ptr<ClientSetup> setup,
             std::shared_ptr<CallMailbox> mailbox);

  // Requires that `session` takes requests.
  void Open(Http2Session& session);
  bool finished() const { return mailbox_ == nullptr; }

  void Send(absl::Cord request, Reservation memory);
  void EndRequests();
  void Resume(std::size_t responses);
  void Abort(const absl::Status& status);

 private:
  void OnHeader(std::string_view name, std::string_view value) override;
  void OnData(std::string_view data) override;
  void OnDataEnd() override;
  void OnClose() override;

  bool IsReadyFor(std::size_t length) const override;
  void OnReserved(std::size_t length) override;
  void OnConsumed(std::size_t /*bytes*/) override {}
  void OnMessage(Request response) override;
  void OnMessagesEnd() override;
  void OnUnreadable(const absl::Status& status) override;

  void Allow(std::size_t bytes);
  void Finish(absl::Status status);

  CallHead head_;
  const std::shared_ptr<ClientSetup> setup_;
  std::shared_ptr<CallMailbox> mailbox_;
  std::vector<std::pair<absl::Cord, Reservation>> early_requests_;  // From before it was opened.
  Http2Stream* stream_ = nullptr;
  std::optional<MessageReader> reader_;
  ResponseWindow window_;
  StatusReader trailers_;
  bool requests_ended_ = false;
  bool responses_ended_ = false;
  bool opened_ = false;
  bool may_have_arrived_ = true;  // If it was opened.
};

}  // namespace tidings::rpc
