#include "client/src/lease_book.h"

namespace tidings::inline client_v1 {

void LeaseBook::Add(const std::shared_ptr<Arrival>& arrival, std::chrono::seconds granted,
                    Instant now) {
  arrival->unsettled = arrival->messages.size();
  arrival->renew_at = now + granted / 2;
  arrival->abandon_at = After(now, max_lease_);
  arrival->place = arrivals_.insert(arrivals_.end(), arrival);
}

void LeaseBook::Settle(LeasedMessage& message) {
  message.settled = true;
  if (--message.arrival->unsettled == 0) arrivals_.erase(message.arrival->place);
}

std::vector<std::shared_ptr<Arrival>> LeaseBook::TakeDue(Instant now) {
  std::vector<std::shared_ptr<Arrival>> due;
  for (const std::shared_ptr<Arrival>& arrival : arrivals_) {
    if (now < arrival->renew_at || now >= arrival->abandon_at) continue;
    arrival->renew_at = now + lease_ / 2;
    due.push_back(arrival);
  }
  return due;
}

}  // namespace tidings::inline client_v1
