#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "client/src/arrival.h"

namespace tidings::inline client_v1 {

// The messages that no handler has seen yet, and which of them may start. Not thread-safe.
class Inbox {
 public:
  explicit Inbox(Load limit) : limit_(limit) {}

  void Add(const std::shared_ptr<Arrival>& arrival);

  // The next message, or null if none may start. It is in hand until Release(). With `hold_key`, no
  // other of its serial key is taken until FreeKey().
  Leased Take(bool hold_key);
  void FreeKey(std::string_view key);
  void Release(LeasedMessage& message);

  // These remove messages, and return each key's in order.
  std::vector<Leased> DropKey(std::string_view key);
  std::vector<Leased> DropAll();

  bool hands_full() const { return in_hand_.Reaches(limit_); }
  bool buffer_full() const { return buffered_.Reaches(limit_); }

 private:
  using Lanes = std::map<std::string, std::deque<Leased>, std::less<>>;

  Leased TakeFromFreedLane();
  Leased TakeFromQueue(bool hold_key);

  const Load limit_;
  Load buffered_;
  Load in_hand_;
  std::deque<Leased> queue_;
  // A key has a lane while it is held or freed. Its messages move there as they reach the front.
  Lanes lanes_;
  std::deque<Lanes::iterator> freed_;
};

}  // namespace tidings::inline client_v1
