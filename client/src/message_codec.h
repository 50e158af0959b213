#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "tidings/message.h"

namespace tidings::inline client_v1 {

// Checks the limits that hold on every topic.
absl::Status CheckLimits(const Message& message);

// The size of `message` as a PubsubMessage.
std::size_t EncodedSize(const Message& message);

// Appends `message`, whose EncodedSize() is `size`, as a field of a publish request. The field ends
// with the bytes of the ordering key.
void AppendToRequest(const Message& message, std::size_t size, std::string& request);

struct MessageDecoder {
  // Points `message` into `encoded`, a PubsubMessage. Returns false if that is malformed.
  static bool Decode(std::string_view encoded, int delivery_attempt, ReceivedMessage& message);
};

}  // namespace tidings::inline client_v1
