// The server's side of a gRPC call, with messages as bytes.
#pragma once

#include <absl/strings/cord.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "core/byte_budget.h"
#include "core/bytes.h"
#include "core/runtime.h"
#include "core/status.h"

namespace tidings::rpc {

struct Request {
  Bytes bytes;
  Reservation memory;  // Hold it until the request is dealt with: that is the back pressure.
};

// What goes with a response until it is written. A client that leaves it unread while others wait
// for that memory is cut off.
struct Escort {
  Reservation memory;
  Task if_unsent;  // If set, runs when the call ends and the client cannot have had the response.
};

// Use it only on its strand. Once the call has ended, from either side, all else does nothing.
class Call {
 public:
  virtual ~Call() = default;

  // Thread-safe.
  virtual const std::shared_ptr<Strand>& strand() const = 0;

  // How long the client will wait in all, or Duration::max().
  virtual Duration timeout() const = 0;

  // Queues a message. Without memory in `escort`, it counts with the call's own, and the call ends
  // if that runs out.
  virtual void Send(absl::Cord message, Escort escort = {}) = 0;

  // Ends the call after what is queued. Each payload of `status` becomes an error detail.
  virtual void Finish(const absl::Status& status) = 0;
};

// What a method does with one call. Runs on the call's strand.
class CallHandler {
 public:
  virtual ~CallHandler() = default;

  virtual void OnRequest(Request request) = 0;

  // The client will send no more requests.
  virtual void OnRequestsEnd() {}

  // The transport has taken all that was sent.
  virtual void OnWritable() {}

  // The server is stopping. A call that could go on for long must finish now.
  virtual void OnDrain() {}

  // The call has ended, from either side, and its stream has closed. Nothing follows.
  virtual void OnEnd() {}
};

using HandlerFactory = std::function<std::shared_ptr<CallHandler>(std::shared_ptr<Call>)>;

// What the headers and the connection say of a caller. The views last only for Route::admit.
struct Visitor {
  std::string_view authorization;
  std::string_view peer;  // Its address.
  // The address of its own client, if it says that it forwards the call. Anyone can say so.
  std::string_view on_behalf_of;
};

struct Route {
  // Without it, the handler gets exactly one request, once the client has sent all.
  bool client_streams = false;
  std::size_t max_request_bytes = 0;
  ByteBudget* request_budget = nullptr;
  HandlerFactory start;
  std::size_t work_bytes = 0;         // Reserved with each request, for serving it.
  ByteBudget* call_budget = nullptr;  // For the call itself. Null stands for the server's own.
  // In place of `start`, where callers must sign in. It runs before any request is read or has
  // memory reserved, and gives what serves this caller. An error ends the call.
  std::function<absl::StatusOr<HandlerFactory>(const Visitor&)> admit;
};

// Returns the route for a path like "/package.Service/Method", or null. Thread-safe.
using Router = std::function<const Route*(std::string_view path)>;

// What a call ends with when the server stops. Clients retry it.
inline absl::Status Stopping() { return Unavailable("the broker is stopping; retry the call"); }

}  // namespace tidings::rpc
