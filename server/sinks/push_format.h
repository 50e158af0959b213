#pragma once

#include <string>
#include <string_view>

#include "net/http.h"
#include "server/resource/pubsub.h"
#include "server/sinks/sink_message.h"

namespace tidings {

// Makes a push subscription's requests: wrapped in JSON, unwrapped, or as CloudEvents.
class PushFormat {
 public:
  explicit PushFormat(const pubsub::Subscription& subscription);

  // `token` is empty if the subscription sends none.
  net::HttpRequest RequestFor(const SinkMessage& message, std::string_view token);

 private:
  enum class Style : std::uint8_t { kWrapped, kCloudEvent, kBare, kBareWithMetadata };

  static Style StyleOf(const pubsub::Subscription& subscription);
  std::string Envelope(const SinkMessage& message);
  std::vector<net::HttpHeader> EventHeaders(const SinkMessage& message);
  std::vector<net::HttpHeader> MetadataHeaders(const SinkMessage& message, bool has_token);
  const std::string& TextOf(WallTime time);

  const Style style_;
  const std::string endpoint_;
  const Duration timeout_;
  const std::string subscription_;
  const std::string event_source_;
  const bool shows_attempts_;
  // The messages of a batch share their time.
  WallTime last_time_ = WallTime::min();
  std::string last_time_text_;
};

// Whether an endpoint's status acknowledges the message.
bool IsPushAck(int http_status);

}  // namespace tidings
