#pragma once

#include <vector>

#include "server/topic/members.h"

namespace tidings {

// Finds the filtered subscriptions that new messages match. Short-lived: `members` must not change.
class FilterMatcher {
 public:
  explicit FilterMatcher(const Members& members) : members_(members) {}

  // The ids of the subscriptions that an encoded message matches. Valid until the next call.
  const std::vector<std::uint64_t>& Match(std::string_view message);

  // Adds each message to the backlogs that it matches, and appends their ids to `matched`.
  void AddToBacklogs(const Batch& batch, std::vector<SubscriptionId>& matched);

 private:
  const Members& members_;
  std::vector<Attribute> attributes_;
  std::vector<std::uint64_t> matches_;
};

}  // namespace tidings
