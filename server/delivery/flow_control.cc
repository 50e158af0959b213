#include "server/delivery/flow_control.h"

namespace tidings {

void FlowControl::Add(ConsumerId id, Amount limit, int credits) {
  QueueIfAble(id, windows_[id] = {limit, credits});
}

void FlowControl::Remove(ConsumerId id) {
  const auto removed = windows_.extract(id);
  if (removed && removed.mapped().waiting) std::erase(waiting_, id);
}

Amount FlowControl::RoomOfNext() const { return windows_.at(next()).room; }

void FlowControl::ChargeNext(Amount amount) {
  const ConsumerId id = next();
  waiting_.pop_front();
  Window& window = windows_.at(id);
  window.waiting = false;
  --window.credits;
  Release(id, {-amount.messages, -amount.bytes});
}

void FlowControl::Release(ConsumerId id, Amount amount) {
  const auto found = windows_.find(id);
  if (found == windows_.end()) return;
  found->second.room.messages += amount.messages;
  found->second.room.bytes += amount.bytes;
  QueueIfAble(id, found->second);
}

void FlowControl::Credit(ConsumerId id) {
  const auto found = windows_.find(id);
  if (found == windows_.end()) return;
  ++found->second.credits;
  QueueIfAble(id, found->second);
}

void FlowControl::QueueIfAble(ConsumerId id, Window& window) {
  if (window.waiting || window.credits <= 0 || window.room.messages <= 0 || window.room.bytes <= 0)
    return;
  window.waiting = true;
  waiting_.push_back(id);
}

}  // namespace tidings
