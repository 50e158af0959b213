#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>

namespace tidings {

enum class ConsumerId : std::uint64_t { kNone = 0 };

struct Amount {
  static constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

  std::int64_t messages = 0;
  std::int64_t bytes = 0;
};

// Whose turn it is among a subscription's consumers, and how much each may still take.
//
// A consumer waits for messages while it is under both of its limits and has a credit. Each
// response uses a credit, which its transport gives back when it can take another.
class FlowControl {
 public:
  void Add(ConsumerId id, Amount limit, int credits);
  void Remove(ConsumerId id);

  std::size_t waiting_count() const { return waiting_.size(); }

  // Requires that one is waiting.
  ConsumerId next() const { return waiting_.front(); }
  Amount RoomOfNext() const;

  // Counts a response against next(), which goes to the back.
  void ChargeNext(Amount amount);

  // These ignore a consumer that has gone.
  void Release(ConsumerId id, Amount amount);
  void Credit(ConsumerId id);

 private:
  struct Window {
    Amount room;
    int credits = 0;
    bool waiting = false;
  };

  void QueueIfAble(ConsumerId id, Window& window);

  absl::flat_hash_map<ConsumerId, Window> windows_;
  std::deque<ConsumerId> waiting_;
};

}  // namespace tidings
