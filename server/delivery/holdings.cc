#include "server/delivery/holdings.h"

namespace tidings {
namespace {

void ForEachHolder(std::span<const Holdings* const> subscriptions,
                   std::span<const MessageSet* const> others,
                   absl::FunctionRef<void(const MessageSet&)> visit) {
  for (const Holdings* holdings : subscriptions) {
    visit(holdings->backlog());
    visit(holdings->replayable());
  }
  for (const MessageSet* held : others) visit(*held);
}

}  // namespace

Holdings::Holdings(const DeliveryPolicy& policy, Sequence next)
    : filtered_(policy.filtered), backlog_(filtered_ ? kEndOfTime : next) {
  SetRetainsAcked(policy.retains_acked, next);
}

MessageSet Holdings::BacklogAndFuture(Sequence next) const {
  MessageSet messages = backlog_;
  messages.Add(MessageSet(next));
  return messages;
}

void Holdings::SetRetainsAcked(bool retains, Sequence next) {
  if (retains != retains_acked()) replayable_ = retains ? BacklogAndFuture(next) : MessageSet();
}

void Holdings::ReplaceBacklog(const MessageSet& backlog, Sequence next) {
  backlog_ = backlog;
  backlog_.Add(MessageSet(next));
  if (retains_acked()) replayable_.Add(backlog_);
  if (!filtered_) return;
  unfiltered_ = {backlog_.First(), next};
  backlog_.MoveTail(next, kEndOfTime);
}

void Holdings::Clear() {
  backlog_ = replayable_ = MessageSet();
  unfiltered_ = {};
}

MessageSet Retained(std::span<const Holdings* const> subscriptions,
                    std::span<const MessageSet* const> others) {
  MessageSet retained;
  ForEachHolder(subscriptions, others, [&](const MessageSet& held) { retained.Add(held); });
  return retained;
}

Sequence FirstRetained(std::span<const Holdings* const> subscriptions,
                       std::span<const MessageSet* const> others) {
  Sequence first = kEndOfTime;
  ForEachHolder(subscriptions, others,
                [&](const MessageSet& held) { first = std::min(first, held.First()); });
  return first;
}

}  // namespace tidings
