// gRPC's asynchronous calls on raw bytes, as callbacks on one thread. Only event_loop.cc and
// connection.cc include gRPC.
#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/status.h>

#include <memory>
#include <string>
#include <string_view>

#include "client/src/retry.h"

namespace tidings::inline client_v1 {

class Connection;

// An encoded request. It is `head`, then `shared` if there is any, which is sent without a copy.
struct RequestBytes {
  std::string head;
  std::shared_ptr<const std::string> shared;
};

struct CallResult {
  absl::Status status;
  std::string response;
  std::string error_details;  // An encoded google.rpc.Status, or nothing.
};

// A call in progress. Dropping the handle cancels it, and none of its callbacks runs afterwards.
class ActiveCall {
 public:
  virtual ~ActiveCall() = default;
};

class ActiveStream : public ActiveCall {
 public:
  // Requests are queued, and go out in order.
  virtual void Write(RequestBytes request) = 0;
  // Tells the server, after the queued requests, that no more follow.
  virtual void CloseWrites() = 0;
  // While reading is off, at most one more response arrives, and the end may go unnoticed.
  virtual void SetReading(bool reading) = 0;
  // False as long as no request can have left this process.
  virtual bool connected() const = 0;
};

struct StreamCallbacks {
  absl::AnyInvocable<void(std::string response)> on_response;
  absl::AnyInvocable<void(absl::Status status)> on_end;  // Once, after the last response.
};

// One thread at a time may use a loop and its calls, except for Wake(). Callbacks run inside
// Poll(), and may drop their own call. Every call must be dropped before the loop.
class EventLoop {
 public:
  explicit EventLoop(const Connection& connection);
  ~EventLoop();

  [[nodiscard]] std::unique_ptr<ActiveCall> StartCall(std::string_view method,
                                                      const RequestBytes& request, Instant deadline,
                                                      absl::AnyInvocable<void(CallResult)> done);
  [[nodiscard]] std::unique_ptr<ActiveStream> StartStream(std::string_view method,
                                                          StreamCallbacks callbacks);

  // Returns after one event, a Wake(), or at `until`.
  void Poll(Instant until);

  // Ends the current Poll(), or else the next. Thread-safe.
  void Wake();

 private:
  template <typename Interface, typename State>
  class Handle;
  class Queue;
  class Unary;
  class Stream;

  std::unique_ptr<Queue> queue_;
};

}  // namespace tidings::inline client_v1
