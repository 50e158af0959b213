#pragma once

#include <deque>
#include <memory>
#include <string>

#include "server/metrics/readings.h"

namespace tidings::metrics {

struct Readings {
  std::deque<TopicReading> topics;
  std::deque<SubscriptionReading> subscriptions;
  std::uint64_t unread = 0;  // Their topics could not be loaded or read, or did not answer in time.
  Reservation memory;
};

// Reads each of this broker's topics and subscriptions whose name starts with a prefix. It asks for
// a few at a time, so that no strand has much of its work queued.
//
// Use it only on `strand`, where `done` runs too. Destroying it ends its work.
class Survey {
 public:
  // `has_company` says whether other scrapes hold memory, which a retry could then have.
  Survey(Broker& broker, const Runtime& runtime, std::shared_ptr<Strand> strand, std::string prefix,
         std::function<bool()> has_company, Callback<absl::StatusOr<Readings>> done);

 private:
  void ReadSlice();

  template <typename Reading>
  Reply<absl::StatusOr<Reading>> AddTo(std::deque<Reading>& readings);

  void CheckPatience();

  Broker& broker_;
  const Runtime& runtime_;
  const std::shared_ptr<Strand> strand_;
  const std::string prefix_;
  const std::function<bool()> has_company_;
  Callback<absl::StatusOr<Readings>> done_;
  Readings readings_;
  std::string last_name_;
  std::uint64_t awaited_ = 0;
  Instant last_answer_;
  bool gave_up_ = false;
  const std::unique_ptr<Timer> patience_;
  Lifetime lifetime_;
};

}  // namespace tidings::metrics
