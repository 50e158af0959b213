// The client's side of gRPC, with messages as bytes: how one broker calls another.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <string>

#include "server/rpc/call.h"

namespace tidings {
class AsioRuntime;
}

namespace tidings::rpc {

// Use it only on the strand that it was started with. Destroying it cancels the call, and its
// listener hears nothing more.
class OutgoingCall {
 public:
  // Runs on that strand, never inside a call to the channel or the OutgoingCall. It may destroy the
  // OutgoingCall.
  class Listener {
   public:
    virtual ~Listener() = default;

    // From now until Resume(), the server can send only the rest of the stream's window.
    virtual void OnResponse(Request response) = 0;

    // Nothing follows. A fault of the connection is UNAVAILABLE. Unless `may_have_arrived`, the
    // server cannot have begun on the call.
    virtual void OnFinish(const absl::Status& status, bool may_have_arrived) = 0;
  };

  virtual ~OutgoingCall() = default;

  // Holds `memory` until the socket has taken the request.
  virtual void Send(absl::Cord request, Reservation memory) = 0;
  virtual void EndRequests() = 0;

  // The responses so far are dealt with.
  virtual void Resume() = 0;
};

struct CallHead {
  std::string path;
  // These reach the server's Route::admit, as Visitor::authorization and Visitor::on_behalf_of.
  std::string authorization;
  std::string on_behalf_of;
  Duration timeout = Duration::max();  // For the server to know. The channel does not enforce it.
  // If set, the call has only this request, which leaves together with the head.
  std::optional<absl::Cord> only_request;
};

// Calls to one server, over one TLS connection that is made when a call needs it. Calls begin on
// the server in the order of Start(). Thread-safe.
class Channel {
 public:
  struct Options {
    std::string host;
    std::uint16_t port = 0;
    std::shared_ptr<SSL_CTX> tls;  // It verifies the server.
    ByteBudget* responses = nullptr;
    Duration connect_patience = std::chrono::seconds(2);
  };

  static std::shared_ptr<Channel> Make(AsioRuntime& runtime, Options options);

  virtual ~Channel() = default;

  // `listener` must outlive the result.
  virtual std::unique_ptr<OutgoingCall> Start(CallHead head, std::shared_ptr<Strand> strand,
                                              OutgoingCall::Listener& listener) = 0;

  // Ends the calls under way, and all later ones, with UNAVAILABLE.
  virtual void Close() = 0;
};

}  // namespace tidings::rpc
