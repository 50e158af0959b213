#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <vector>

#include "client/src/arrival.h"
#include "client/src/retry.h"

namespace tidings::inline client_v1 {

// The arrivals that have unsettled messages, and when to renew their leases. It has no clock, and
// is not thread-safe.
class LeaseBook {
 public:
  // Each renewal is for `lease`. None is made after `max_lease`.
  LeaseBook(std::chrono::seconds lease, std::chrono::seconds max_lease)
      : lease_(lease), max_lease_(max_lease) {}

  // The broker has just leased the arrival's messages, of which there are some, for `granted`.
  void Add(const std::shared_ptr<Arrival>& arrival, std::chrono::seconds granted, Instant now);

  // Requires a message of the book that is not yet settled.
  void Settle(LeasedMessage& message);

  // The arrivals whose leases are half over. They count as renewed now.
  std::vector<std::shared_ptr<Arrival>> TakeDue(Instant now);

  bool empty() const { return arrivals_.empty(); }

 private:
  const std::chrono::seconds lease_;
  const std::chrono::seconds max_lease_;
  std::list<std::shared_ptr<Arrival>> arrivals_;
};

}  // namespace tidings::inline client_v1
