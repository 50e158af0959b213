// Methods with one request and one response, apart from the protocol that carries them.
#pragma once

#include <absl/strings/cord.h>
#include <google/protobuf/message.h>

#include <functional>

#include "core/reply.h"
#include "server/rpc/call.h"

namespace tidings {

// Encodes a response. It runs on the caller's strand, which keeps that work off the topic's.
using ResponseEncoder = absl::AnyInvocable<absl::Cord()>;
using UnaryReply = Reply<absl::StatusOr<ResponseEncoder>>;

// For a response that is cheap to encode at once.
ResponseEncoder AlreadyEncoded(absl::Cord response);

// Takes an encoded request, and replies from any thread.
using UnaryMethod = std::function<void(const Bytes& request, UnaryReply reply)>;

rpc::HandlerFactory ServeUnary(UnaryMethod method);

// Field 1 of a request, which names what most are about. As in Protobuf, its last copy counts.
struct ScannedName {
  std::string_view name;
  bool is_malformed = false;  // The name is then from before the fault.
};
ScannedName ScanName(std::string_view request);

absl::Status ParseRequest(const Bytes& bytes, google::protobuf::Message& request);
absl::Cord EncodeResponse(const google::protobuf::Message& response);

}  // namespace tidings
