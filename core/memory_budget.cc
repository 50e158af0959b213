#include "core/memory_budget.h"

#include "core/byte_size.h"
#include "core/check.h"

namespace tidings {
namespace {

constexpr std::size_t kWholePool = MemoryBudget::kDefaultBytes / kMiB;

}  // namespace

// The more a share must leave, the sooner it gives way: first the cache, then subscribers that hold
// much, then floods of messages, and last acks and admin calls.
MemoryBudget::MemoryBudget(Options options)
    : total_bytes(options.total_bytes),
      store_bytes(total_bytes / (options.stores_in_memory ? 2 : 4)),
      pool_(pool_bytes()),
      publishes(ShareOf(4, 48, 8)),
      acks(ShareOf(2, 16)),
      admin(ShareOf(2, 16)),
      anonymous(ShareOf(1, 4, 8)),
      walks(ShareOf(0, 24, 8)),
      waiting_room(ShareOf(2, 48, 8)),
      forwarded_publishes(ShareOf(0, 48, 8)),
      forwarded_others(ShareOf(0, 24)),
      peer_requests(ShareOf(0, 16)),
      relayed_responses(ShareOf(0, 48, 4)),
      deliveries(ShareOf(4, 48, 8)),
      unproven_deliveries(ShareOf(2, 32, 8)),
      pushes(ShareOf(2, 128, 8)),
      cache(ShareOf(12, 72, 96)),
      reads(ShareOf(0, 8)),
      first_leases(ShareOf(4, kWholePool, 2)),
      further_leases(ShareOf(0, kWholePool, 16)),
      resources(ShareOf(2, kWholePool, 4)),
      connections(ShareOf(4, 224, 2)),
      streams(ShareOf(2, 128, 4)),
      calls(ShareOf(2, 32)) {
  TIDINGS_CHECK(total_bytes >= kLeastBytes);
}

std::size_t MemoryBudget::pool_bytes() const {
  const std::size_t uncounted = 64 * kMiB + total_bytes / 16;
  return total_bytes - store_bytes - uncounted;
}

ByteBudget MemoryBudget::ShareOf(std::size_t least, std::size_t most, std::size_t leaves) {
  const std::size_t unit = total_bytes / kWholePool;
  return {pool_, {least * unit, most * unit, leaves * unit}};
}

}  // namespace tidings
