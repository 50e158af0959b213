// The one place that divides the process's memory.
#pragma once

#include <cstddef>

#include "core/byte_budget.h"

namespace tidings {

// The store has a fixed part, and so has what nobody counts: the program, copies that last a
// moment, and the allocator's free memory. The rest is a pool. A little of it is set aside for each
// share, so that no flood of one kind stops the others. Thread-safe.
class MemoryBudget {
 public:
  static constexpr std::size_t kDefaultBytes = std::size_t{512} << 20;

  // Less would not pass the largest messages through every stage at once.
  static constexpr std::size_t kLeastBytes = std::size_t{256} << 20;

  struct Options {
    std::size_t total_bytes = kDefaultBytes;
    bool stores_in_memory = false;
  };

  MemoryBudget() : MemoryBudget(Options{}) {}
  explicit MemoryBudget(Options options);

  const std::size_t total_bytes;
  const std::size_t store_bytes;

 private:
  std::size_t pool_bytes() const;

  // The sizes are in MiB of the default budget, and scale with the total.
  ByteBudget ShareOf(std::size_t least, std::size_t most, std::size_t leaves = 0);

  MemoryPool pool_;

 public:
  // Requests, from before they are read until their responses are written.
  ByteBudget publishes;
  ByteBudget acks;  // With all else that subscribers send.
  ByteBudget admin;
  ByteBudget anonymous;     // Calls that need no login, such as health checks.
  ByteBudget walks;         // Peeks, redrives and the like.
  ByteBudget waiting_room;  // For what has arrived of requests that wait for those.

  // In a cluster. Brokers wait for each other, so what one forwards never shares a budget with what
  // it has from clients, and nor does what they ask of each other meanwhile.
  ByteBudget forwarded_publishes;
  ByteBudget forwarded_others;
  ByteBudget peer_requests;
  ByteBudget relayed_responses;

  // Messages, from their lease until they are written.
  ByteBudget deliveries;           // And dead letters.
  ByteBudget unproven_deliveries;  // Of subscriptions on which nobody has acked of late.
  ByteBudget pushes;

  ByteBudget cache;
  ByteBudget reads;

  // Leases, retries and waiting ordering keys.
  ByteBudget first_leases;  // The first few thousand of each subscription.
  ByteBudget further_leases;

  ByteBudget resources;
  ByteBudget connections;
  ByteBudget streams;  // Calls that may last.
  ByteBudget calls;    // The others.
};

}  // namespace tidings
