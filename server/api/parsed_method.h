// Unary methods whose handlers take and give Protobuf messages.
#pragma once

#include "server/api/unary.h"

namespace tidings {

template <typename Response>
void RespondWith(absl::StatusOr<Response> response, UnaryReply& reply) {
  if (!response.ok()) return reply(response.status());
  reply(ResponseEncoder([response = *std::move(response)] { return EncodeResponse(response); }));
}

template <typename Response>
Reply<absl::StatusOr<Response>> EncodingInto(UnaryReply reply) {
  return [reply = std::move(reply)](absl::StatusOr<Response> response) mutable {
    RespondWith(std::move(response), reply);
  };
}

// `serve` takes the request and a UnaryReply.
template <typename Request, typename Serve>
UnaryMethod ParsedMethod(Serve serve) {
  return [serve = std::move(serve)](const Bytes& bytes, UnaryReply reply) {
    Request request;
    if (absl::Status status = ParseRequest(bytes, request); !status.ok())
      return reply(std::move(status));
    serve(request, std::move(reply));
  };
}

template <typename Owner, typename Request, typename Response>
UnaryMethod ParsedMethod(Owner& owner,
                         void (Owner::*method)(const Request&, Reply<absl::StatusOr<Response>>)) {
  return ParsedMethod<Request>([&owner, method](const Request& request, UnaryReply reply) {
    (owner.*method)(request, EncodingInto<Response>(std::move(reply)));
  });
}

}  // namespace tidings
