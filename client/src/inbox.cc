#include "client/src/inbox.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tidings::inline client_v1 {
namespace {

Leased PopFront(std::deque<Leased>& messages) {
  Leased first = std::move(messages.front());
  messages.pop_front();
  return first;
}

void MoveAll(std::deque<Leased>& from, std::vector<Leased>& to) {
  std::ranges::move(from, std::back_inserter(to));
  from.clear();
}

}  // namespace

void Inbox::Add(const std::shared_ptr<Arrival>& arrival) {
  for (LeasedMessage& message : arrival->messages) {
    queue_.emplace_back(arrival, &message);
    buffered_.Add(message);
  }
}

Leased Inbox::Take(bool hold_key) {
  if (hands_full()) return nullptr;
  Leased next = TakeFromFreedLane();
  if (!next) next = TakeFromQueue(hold_key);
  if (!next) return nullptr;
  buffered_.Remove(*next);
  in_hand_.Add(*next);
  next->in_hand = true;
  return next;
}

Leased Inbox::TakeFromFreedLane() {
  while (!freed_.empty()) {
    const Lanes::iterator lane = freed_.front();
    freed_.pop_front();
    if (!lane->second.empty()) return PopFront(lane->second);
    lanes_.erase(lane);
  }
  return nullptr;
}

Leased Inbox::TakeFromQueue(bool hold_key) {
  while (!queue_.empty() && queue_.front()->arrival->unanswered_receipts == 0) {
    Leased next = PopFront(queue_);
    const std::string_view key = next->serial_key();
    if (!hold_key || key.empty()) return next;
    const auto [lane, is_new] = lanes_.try_emplace(std::string(key));
    if (is_new) return next;
    lane->second.push_back(std::move(next));
  }
  return nullptr;
}

void Inbox::FreeKey(std::string_view key) {
  if (const auto lane = lanes_.find(key); lane != lanes_.end()) freed_.push_back(lane);
}

void Inbox::Release(LeasedMessage& message) {
  if (std::exchange(message.in_hand, false)) in_hand_.Remove(message);
}

std::vector<Leased> Inbox::DropKey(std::string_view key) {
  std::vector<Leased> dropped;
  if (const auto lane = lanes_.find(key); lane != lanes_.end()) MoveAll(lane->second, dropped);
  const auto has_key = [key](const Leased& message) { return message->serial_key() == key; };
  std::ranges::copy_if(queue_, std::back_inserter(dropped), has_key);
  std::erase_if(queue_, has_key);
  for (const Leased& message : dropped) buffered_.Remove(*message);
  return dropped;
}

std::vector<Leased> Inbox::DropAll() {
  std::vector<Leased> dropped;
  for (auto& [key, lane] : lanes_) MoveAll(lane, dropped);
  MoveAll(queue_, dropped);
  lanes_.clear();
  freed_.clear();
  buffered_ = {};
  return dropped;
}

}  // namespace tidings::inline client_v1
