#include "server/rpc/http2_session.h"

#include <absl/container/inlined_vector.h>
#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <array>

#include "core/check.h"

namespace tidings::rpc {
namespace {

// Far above what clients open, so that long-lived streams never keep acks waiting.
constexpr std::uint32_t kMaxStreams = 32768;
constexpr std::uint32_t kMaxReceivedFrameBytes = 4 << 20;
constexpr std::int32_t kMaxSentFrameBytes = 256 << 10;
// Trailers can list thousands of failed ack ids.
constexpr std::size_t kMaxSentHeaderBytes = 16 << 20;
constexpr std::size_t kLeastFullFrameBytes = 16 << 10;
constexpr std::size_t kFrameHeaderBytes = 9;

std::string_view AsText(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

std::uint8_t* AsBytes(std::string_view text) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
}

absl::InlinedVector<nghttp2_nv, 10> ToNghttp2(const std::vector<Header>& headers) {
  absl::InlinedVector<nghttp2_nv, 10> pairs;
  for (const auto& [name, value] : headers) {
    pairs.push_back(
        {AsBytes(name), AsBytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NO_COPY_NAME});
  }
  return pairs;
}

bool EndsStream(const nghttp2_frame& frame) {
  return (frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA) &&
         (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

bool StartsRequest(const nghttp2_frame& frame) {
  return frame.hd.type == NGHTTP2_HEADERS && frame.headers.cat == NGHTTP2_HCAT_REQUEST;
}

}  // namespace

struct Http2Session::Callbacks {
  static Http2Session& Self(void* user_data) { return *static_cast<Http2Session*>(user_data); }

  static Http2Stream* Find(nghttp2_session* session, std::int32_t id) {
    return static_cast<Http2Stream*>(nghttp2_session_get_stream_user_data(session, id));
  }

  static int OnBeginHeaders(nghttp2_session* session, const nghttp2_frame* frame, void* self) {
    // nghttp2 takes streams until the GOAWAY has left, though that says they were never served.
    if (!StartsRequest(*frame) || Self(self).draining_) return 0;
    const std::int32_t id = frame->hd.stream_id;
    auto& stream = Self(self).streams_[id] = std::make_unique<Http2Stream>(Self(self), id);
    stream->listener_ = Self(self).make_listener_(*stream);
    return nghttp2_session_set_stream_user_data(session, id, stream.get());
  }

  static int OnHeader(nghttp2_session* session, const nghttp2_frame* frame,
                      const std::uint8_t* name, std::size_t name_size, const std::uint8_t* value,
                      std::size_t value_size, std::uint8_t /*flags*/, void* self) {
    Http2Stream* stream = Find(session, frame->hd.stream_id);
    if (stream != nullptr && (Self(self).is_client() || StartsRequest(*frame))) {
      stream->listener_->OnHeader(AsText(name, name_size), AsText(value, value_size));
    }
    return 0;
  }

  static int OnFrame(nghttp2_session* session, const nghttp2_frame* frame, void* self) {
    if (frame->hd.type == NGHTTP2_SETTINGS) Self(self).greeted_ = true;
    Http2Stream* stream = Find(session, frame->hd.stream_id);
    if (stream == nullptr) return 0;
    if (StartsRequest(*frame)) stream->listener_->OnHeadersEnd();
    if (EndsStream(*frame)) stream->listener_->OnDataEnd();
    return 0;
  }

  static int OnData(nghttp2_session* session, std::uint8_t /*flags*/, std::int32_t id,
                    const std::uint8_t* data, std::size_t size, void* /*self*/) {
    // Only stream windows push back, so that a waiting publish never holds up an ack.
    nghttp2_session_consume_connection(session, size);
    if (Http2Stream* stream = Find(session, id)) stream->listener_->OnData(AsText(data, size));
    return 0;
  }

  static int OnFrameSent(nghttp2_session* session, const nghttp2_frame* frame, void* self) {
    const std::int32_t id = frame->hd.stream_id;
    if (!Self(self).is_client() && EndsStream(*frame) &&
        nghttp2_session_get_stream_remote_close(session, id) == 0) {
      nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, id, NGHTTP2_NO_ERROR);
    }
    return 0;
  }

  static int BeforeFrameSent(nghttp2_session* session, const nghttp2_frame* frame, void* /*self*/) {
    if (StartsRequest(*frame)) Find(session, frame->hd.stream_id)->head_sent_ = true;
    return 0;
  }

  // Without its trailers, the stream would never end.
  static int OnFrameNotSent(nghttp2_session* session, const nghttp2_frame* frame, int error,
                            void* /*self*/) {
    Http2Stream* stream = Find(session, frame->hd.stream_id);
    if (stream != nullptr && error == NGHTTP2_ERR_FRAME_SIZE_ERROR)
      stream->Reset(NGHTTP2_INTERNAL_ERROR);
    return 0;
  }

  static int OnStreamClose(nghttp2_session* /*session*/, std::int32_t id, std::uint32_t error,
                           void* self) {
    if (auto node = Self(self).streams_.extract(id)) {
      node.mapped()->error_ = error;
      node.mapped()->Close();
    }
    return 0;
  }

  static ssize_t Send(nghttp2_session* /*session*/, const std::uint8_t* data, std::size_t size,
                      int /*flags*/, void* self) {
    absl::Cord& output = *Self(self).output_;
    if (output.size() >= Self(self).output_limit_) return NGHTTP2_ERR_WOULDBLOCK;
    output.Append(absl::string_view(reinterpret_cast<const char*>(data), size));
    Self(self).produced_ += size;
    return static_cast<ssize_t>(size);
  }

  static ssize_t ChooseFrameSize(nghttp2_session* /*session*/, std::uint8_t /*type*/,
                                 std::int32_t /*id*/, std::int32_t connection_window,
                                 std::int32_t stream_window, std::uint32_t peer_limit,
                                 void* /*self*/) {
    return std::min({connection_window, stream_window, static_cast<std::int32_t>(peer_limit),
                     kMaxSentFrameBytes});
  }

  // Says how much the next frame holds. SendData() then passes it on without a copy.
  static ssize_t PlanData(nghttp2_session* session, std::int32_t id, std::uint8_t* /*buffer*/,
                          std::size_t limit, std::uint32_t* flags, nghttp2_data_source* source,
                          void* /*self*/) {
    const Http2Stream& stream = *static_cast<Http2Stream*>(source->ptr);
    const std::size_t size = std::min(limit, stream.unsent_.size());
    if (size == stream.unsent_.size() && stream.ended_) {
      *flags |= NGHTTP2_DATA_FLAG_EOF;
      if (const auto trailers = ToNghttp2(stream.trailers_); !trailers.empty()) {
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        nghttp2_submit_trailer(session, id, trailers.data(), trailers.size());
      }
    } else if (size == 0) {
      return NGHTTP2_ERR_DEFERRED;
    }
    if (size > 0) *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    return static_cast<ssize_t>(size);
  }

  static int SendData(nghttp2_session* session, nghttp2_frame* /*frame*/,
                      const std::uint8_t* frame_header, std::size_t size,
                      nghttp2_data_source* source, void* self) {
    if (Send(session, frame_header, kFrameHeaderBytes, 0, self) < 0) return NGHTTP2_ERR_WOULDBLOCK;
    Http2Stream& stream = *static_cast<Http2Stream*>(source->ptr);
    Self(self).produced_ += size;
    if (size < stream.unsent_.size()) {
      Self(self).output_->Append(stream.unsent_.Subcord(0, size));
      stream.unsent_.RemovePrefix(size);
    } else {
      Self(self).output_->Append(std::exchange(stream.unsent_, {}));
    }
    stream.HandOverSentParcels();
    if (stream.unsent_.empty()) stream.listener_->OnWritten();
    return 0;
  }

  static nghttp2_session* NewSession(Http2Session* self) {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_option* options = nullptr;
    TIDINGS_CHECK(nghttp2_session_callbacks_new(&callbacks) == 0 &&
                  nghttp2_option_new(&options) == 0);
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, OnBeginHeaders);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, OnHeader);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, OnFrame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, OnData);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, OnFrameSent);
    nghttp2_session_callbacks_set_before_frame_send_callback(callbacks, BeforeFrameSent);
    nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks, OnFrameNotSent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, OnStreamClose);
    nghttp2_session_callbacks_set_send_callback(callbacks, Send);
    nghttp2_session_callbacks_set_send_data_callback(callbacks, SendData);
    nghttp2_session_callbacks_set_data_source_read_length_callback(callbacks, ChooseFrameSize);
    nghttp2_option_set_no_auto_window_update(options, 1);
    nghttp2_option_set_no_closed_streams(options, 1);
    nghttp2_option_set_max_send_header_block_length(options, kMaxSentHeaderBytes);
    // A client may cancel every stream that it has open, and gRPC cancels by reset.
    nghttp2_option_set_stream_reset_rate_limit(options, kMaxStreams, kMaxStreams);
    if (self->is_client())
      nghttp2_option_set_max_continuations(options, kMaxSentHeaderBytes / kLeastFullFrameBytes);
    nghttp2_session* session = nullptr;
    const auto make = self->is_client() ? nghttp2_session_client_new2 : nghttp2_session_server_new2;
    TIDINGS_CHECK(make(&session, callbacks, self, options) == 0);
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    return session;
  }
};

// nghttp2's calls below fail only for want of memory, or on a stream that the other side has reset.

void Http2Stream::Consume(std::size_t bytes) {
  nghttp2_session_consume_stream(session_.session_, id_, bytes);
  session_.on_output_();
}

void Http2Stream::RespondEmpty(const std::vector<Header>& headers) {
  const auto pairs = ToNghttp2(headers);
  nghttp2_submit_response(session_.session_, id_, pairs.data(), pairs.size(), nullptr);
  session_.on_output_();
}

void Http2Stream::Respond(const std::vector<Header>& headers) {
  const auto pairs = ToNghttp2(headers);
  const nghttp2_data_provider body{{.ptr = this}, Http2Session::Callbacks::PlanData};
  nghttp2_submit_response(session_.session_, id_, pairs.data(), pairs.size(), &body);
  session_.on_output_();
}

void Http2Stream::Write(absl::Cord data, Escort escort) {
  written_ += data.size();
  if (escort.memory.bytes() > 0) parcels_.push_back({written_, std::move(escort)});
  unsent_.Append(std::move(data));
  nghttp2_session_resume_data(session_.session_, id_);
  session_.on_output_();
}

void Http2Stream::End(std::vector<Header> trailers) {
  trailers_ = std::move(trailers);
  ended_ = true;
  Write({});
}

void Http2Stream::Allow(std::size_t bytes) {
  nghttp2_submit_window_update(session_.session_, NGHTTP2_FLAG_NONE, id_,
                               static_cast<std::int32_t>(bytes));
  session_.on_output_();
}

void Http2Stream::Cancel() { Reset(NGHTTP2_CANCEL); }

void Http2Stream::Reset(std::uint32_t error) {
  nghttp2_submit_rst_stream(session_.session_, NGHTTP2_FLAG_NONE, id_, error);
  session_.on_output_();
}

// nghttp2 also gives this code to the streams that a GOAWAY leaves out.
bool Http2Stream::may_have_arrived() const {
  return head_sent_ && error_ != NGHTTP2_REFUSED_STREAM;
}

bool Http2Stream::was_too_slow() const { return error_ == NGHTTP2_ENHANCE_YOUR_CALM; }

void Http2Stream::HandOverSentParcels() {
  auto parcel = parcels_.begin();
  for (; parcel != parcels_.end() && parcel->end <= sent(); ++parcel) {
    session_.output_memory_.emplace_back(session_.produced_, std::move(parcel->escort.memory));
    stall_meter_.Forgive();
  }
  parcels_.erase(parcels_.begin(), parcel);
}

bool Http2Stream::InDemand() const {
  return std::ranges::any_of(parcels_,
                             [](const Parcel& parcel) { return parcel.escort.memory.in_demand(); });
}

bool Http2Stream::CheckStall() {
  const Listener::Wait wait = listener_->OnStallCheck();
  if (parcels_.empty() && wait == Listener::Wait::kNone) {
    stall_meter_.Forgive();
    return false;
  }
  // Trailers could not pass the unread data. gRPC reads this code as RESOURCE_EXHAUSTED.
  if (stall_meter_.Check(sent()) && (InDemand() || wait == Listener::Wait::kInOthersWay))
    Reset(NGHTTP2_ENHANCE_YOUR_CALM);
  return true;
}

void Http2Stream::Close() {
  listener_->OnClose();
  for (Parcel& parcel : parcels_) {
    if (parcel.escort.if_unsent) parcel.escort.if_unsent();
  }
  if (parcels_.empty()) return;
  // The start of the first may be in the output.
  session_.output_memory_.emplace_back(session_.produced_,
                                       std::move(parcels_.front().escort.memory));
  session_.on_output_();
}

Http2Session::Http2Session(ListenerFactory make_listener, std::function<void()> on_output)
    : make_listener_(std::move(make_listener)),
      on_output_(std::move(on_output)),
      session_(Callbacks::NewSession(this)) {
  const std::uint32_t window = is_client() ? kResponseWindowBytes : kStreamWindowBytes;
  const std::array<nghttp2_settings_entry, 4> settings{{
      {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxStreams},
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window},
      {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, kMaxReceivedFrameBytes},
      {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},  // Last, as it means nothing from a server.
  }};
  nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(),
                          settings.size() - (is_client() ? 0 : 1));
  nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, 1 << 30);
}

Http2Session::~Http2Session() {
  for (const auto& [id, stream] : streams_) stream->Close();
  nghttp2_session_del(session_);
}

bool Http2Session::Receive(std::string_view bytes) {
  const bool understood = nghttp2_session_mem_recv(session_, AsBytes(bytes), bytes.size()) >= 0;
  if (nghttp2_session_want_write(session_) != 0 || finished()) on_output_();
  return understood;
}

bool Http2Session::Produce(absl::Cord& output, std::size_t until_size) {
  output_ = &output;
  output_limit_ = until_size;
  const bool sound = nghttp2_session_send(session_) == 0;
  ReleaseWritten(output);
  return sound;
}

void Http2Session::ReleaseWritten(const absl::Cord& output) {
  while (!output_memory_.empty() && output_memory_.front().first <= produced_ - output.size())
    output_memory_.pop_front();
}

bool Http2Session::finished() const {
  if (is_client() && !has_streams() && !takes_requests()) return true;
  return nghttp2_session_want_read(session_) == 0 && nghttp2_session_want_write(session_) == 0;
}

void Http2Session::Ping() {
  nghttp2_submit_ping(session_, NGHTTP2_FLAG_NONE, nullptr);
  on_output_();
}

bool Http2Session::takes_requests() const {
  return nghttp2_session_check_request_allowed(session_) != 0;
}

Http2Stream& Http2Session::StartRequest(const std::vector<Header>& headers,
                                        std::shared_ptr<Http2Stream::Listener> listener) {
  const auto id = static_cast<std::int32_t>(nghttp2_session_get_next_stream_id(session_));
  Http2Stream& stream = *(streams_[id] = std::make_unique<Http2Stream>(*this, id));
  stream.listener_ = std::move(listener);
  const auto pairs = ToNghttp2(headers);
  const nghttp2_data_provider body{{.ptr = &stream}, Callbacks::PlanData};
  TIDINGS_CHECK(
      nghttp2_submit_request(session_, nullptr, pairs.data(), pairs.size(), &body, &stream) == id);
  on_output_();
  return stream;
}

void Http2Session::Tick() {
  for (const auto& [id, stream] : streams_) stream->listener_->OnTick();
}

bool Http2Session::CheckStalls() {
  bool holds_memory = false;
  for (const auto& [id, stream] : streams_) holds_memory |= stream->CheckStall();
  return holds_memory;
}

bool Http2Session::IsOutputInDemand() const {
  const auto stream_in_demand = [](const auto& entry) { return entry.second->InDemand(); };
  return std::ranges::any_of(output_memory_,
                             [](const auto& held) { return held.second.in_demand(); }) ||
         std::ranges::any_of(streams_, stream_in_demand);
}

void Http2Session::Drain() {
  if (std::exchange(draining_, true)) return;
  nghttp2_submit_goaway(session_, NGHTTP2_FLAG_NONE,
                        nghttp2_session_get_last_proc_stream_id(session_), NGHTTP2_NO_ERROR,
                        nullptr, 0);
  for (const auto& [id, stream] : streams_) stream->listener_->OnDrain();
  on_output_();
}

}  // namespace tidings::rpc
