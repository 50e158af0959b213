// Either side of HTTP/2, on nghttp2. It does no I/O, and is not thread-safe.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/strings/cord.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/rpc/call.h"
#include "server/rpc/stall_meter.h"

struct nghttp2_session;

namespace tidings::rpc {

// What a client may send on a stream beyond what the listener has consumed.
inline constexpr std::size_t kStreamWindowBytes = 1 << 20;

// What a server may send on a stream beyond what the client has allowed.
inline constexpr std::size_t kResponseWindowBytes = 256 << 10;

// nghttp2 drops a connection that brings a header of more than 64 KiB.
inline constexpr std::size_t kMaxHeaderValueBytes = 60 << 10;

struct Header {
  std::string_view name;  // In lower case, and a literal.
  std::string value;
};

class Http2Session;

// One request and its response. It lasts until its listener's OnClose().
class Http2Stream {
 public:
  class Listener {
   public:
    enum class Wait : std::uint8_t {
      kNone,
      kForClient,    // Only the client can move the stream on, and it should soon.
      kInOthersWay,  // The same, and calls are being refused for want of its memory.
    };

    virtual ~Listener() = default;

    virtual void OnHeader(std::string_view name, std::string_view value) = 0;
    virtual void OnData(std::string_view data) = 0;
    virtual void OnDataEnd() = 0;
    virtual void OnClose() = 0;

    // Only a server needs these.
    virtual void OnHeadersEnd() {}
    virtual void OnWritten() {}  // All that was written has gone to the connection.
    virtual void OnTick() {}
    virtual Wait OnStallCheck() { return Wait::kNone; }
    virtual void OnDrain() {}
  };

  Http2Stream(Http2Session& session, std::int32_t id) : session_(session), id_(id) {}

  // Lets the client send this many more bytes.
  void Consume(std::size_t bytes);

  // Either a response of headers alone,
  void RespondEmpty(const std::vector<Header>& headers);

  // or headers, any number of writes, and trailers.
  void Respond(const std::vector<Header>& headers);
  void Write(absl::Cord data, Escort escort = {});
  void End(std::vector<Header> trailers);

  // A client also has Write(), and End() without trailers.
  void Allow(std::size_t bytes);  // Lets the server send this many more, even before they come.
  void Cancel();

  // What a client can tell in OnClose().
  bool may_have_arrived() const;
  bool was_too_slow() const;

 private:
  friend class Http2Session;

  struct Parcel {
    std::uint64_t end;  // Among all that was written to the stream.
    Escort escort;
  };

  std::uint64_t sent() const { return written_ - unsent_.size(); }
  void HandOverSentParcels();
  bool InDemand() const;
  bool CheckStall();
  void Reset(std::uint32_t error);
  void Close();

  Http2Session& session_;
  const std::int32_t id_;
  std::shared_ptr<Listener> listener_;
  absl::Cord unsent_;
  std::uint64_t written_ = 0;
  std::vector<Parcel> parcels_;  // Those that are not wholly sent.
  StallMeter stall_meter_;
  std::vector<Header> trailers_;
  std::uint32_t error_ = 0;  // HTTP/2's code, once it has closed.
  bool head_sent_ = false;
  bool ended_ = false;
};

class Http2Session {
 public:
  using ListenerFactory = std::function<std::shared_ptr<Http2Stream::Listener>(Http2Stream&)>;

  // `on_output` says that Produce() has work. It must not call the session itself. Without
  // `make_listener`, this is the client's side.
  Http2Session(ListenerFactory make_listener, std::function<void()> on_output);

  // Closes the streams that are open.
  ~Http2Session();

  // These return false if the connection must be dropped.
  [[nodiscard]] bool Receive(std::string_view bytes);
  // `output` is the same each time, less what the connection has taken from its front.
  [[nodiscard]] bool Produce(absl::Cord& output, std::size_t until_size);

  // Nothing more will be received or produced.
  bool finished() const;

  void Ping();

  bool has_streams() const { return !streams_.empty(); }

  // Whether the other side has sent its first settings.
  bool greeted() const { return greeted_; }

  // A client takes requests until the server says that it is going, or stream ids run out.
  bool takes_requests() const;
  Http2Stream& StartRequest(const std::vector<Header>& headers,
                            std::shared_ptr<Http2Stream::Listener> listener);

  // Gives each listener a chance to notice that its client has stalled.
  void Tick();

  // Ends the streams whose client sits on memory that others wait for. Returns whether any stream
  // still holds some, and so needs another check.
  bool CheckStalls();

  std::uint64_t produced() const { return produced_; }

  // Whether others wait for memory that unread responses hold.
  bool IsOutputInDemand() const;

  // Refuses new streams, and tells the open ones.
  void Drain();

 private:
  friend class Http2Stream;
  struct Callbacks;

  bool is_client() const { return !make_listener_; }
  void ReleaseWritten(const absl::Cord& output);

  const ListenerFactory make_listener_;
  const std::function<void()> on_output_;
  nghttp2_session* session_ = nullptr;
  absl::flat_hash_map<std::int32_t, std::unique_ptr<Http2Stream>> streams_;
  absl::Cord* output_ = nullptr;  // During Produce().
  std::size_t output_limit_ = 0;
  std::uint64_t produced_ = 0;
  bool greeted_ = false;
  bool draining_ = false;
  std::deque<std::pair<std::uint64_t, Reservation>> output_memory_;  // With where its bytes end.
};

}  // namespace tidings::rpc
