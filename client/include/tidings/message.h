#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

// The inline namespace keeps these names apart from the broker's own.
namespace tidings::inline client_v1 {

using Attributes = std::map<std::string, std::string, std::less<>>;

// Given by the broker, and unique within a topic.
using MessageId = std::string;

// What a publisher sends. It needs data or an attribute, and holds at most 10,000,000 bytes in all.
struct Message {
  std::string data;
  // At most 100, in UTF-8. A key has 1 to 256 bytes, and a value at most 1,024.
  Attributes attributes;
  // At most 1,024 bytes of UTF-8. A subscription with ordering delivers each key in order.
  std::string ordering_key;

  bool operator==(const Message&) const = default;
};

// A message as a subscriber sees it. It and its views are valid as long as its Delivery exists.
class ReceivedMessage {
 public:
  std::string_view data() const { return data_; }
  std::string_view ordering_key() const { return ordering_key_; }
  std::string_view id() const { return id_; }
  std::chrono::system_clock::time_point publish_time() const;

  // Counts from 1 if the subscription has a dead-letter policy, and is 0 otherwise.
  int delivery_attempt() const { return delivery_attempt_; }

  bool has_attributes() const { return !attributes_.empty(); }
  std::optional<std::string_view> attribute(std::string_view key) const;

  // These copy.
  Attributes attributes() const;
  Message ToMessage() const;

 private:
  friend struct MessageDecoder;

  std::string_view data_;
  std::string_view ordering_key_;
  std::string_view id_;
  std::string_view publish_time_;  // This and the next are decoded on demand.
  std::string_view attributes_;
  int delivery_attempt_ = 0;
};

}  // namespace tidings::inline client_v1
