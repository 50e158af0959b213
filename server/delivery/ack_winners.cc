#include "server/delivery/ack_winners.h"

namespace tidings {

void AckWinners::Record(SequenceRange range, LeaseId winner, LeaseId newest) {
  constexpr std::size_t kMaxRecords = 65536;
  Restore(range, winner, newest);
  for (; oldest_first_.size() > kMaxRecords; oldest_first_.pop_front()) {
    winners_.Erase(oldest_first_.front().range);
    first_remembered_ = std::max(first_remembered_, Successor(oldest_first_.front().newest));
  }
}

void AckWinners::Restore(SequenceRange range, LeaseId winner, LeaseId newest) {
  winners_.Set(range, winner);
  oldest_first_.push_back({range, newest});
}

bool AckWinners::Won(SequenceRange& range, LeaseId lease) const {
  const LeaseId* winner = winners_.At(range);
  return winner != nullptr ? *winner == lease : lease >= first_remembered_;
}

void AckWinners::Reset(LeaseId first_remembered) {
  winners_.Erase({Sequence{}, kEndOfTime});
  oldest_first_.clear();
  first_remembered_ = first_remembered;
}

}  // namespace tidings
