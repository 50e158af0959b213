#include "client/src/unary_route.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "client/src/protocol.h"

namespace tidings::inline client_v1 {
namespace {

constexpr std::size_t kMaxFlights = 32;
// With more than this out, a batch waits until it is full.
constexpr std::size_t kMaxFlightsForPartial = 4;

}  // namespace

UnaryRoute::UnaryRoute(const Connection& connection, EventLoop& loop, Outbox& outbox,
                       std::string topic, Clock::duration timeout, bool one_at_a_time)
    : connection_(connection),
      loop_(loop),
      outbox_(outbox),
      topic_(std::move(topic)),
      timeout_(timeout),
      one_at_a_time_(one_at_a_time) {}

Instant UnaryRoute::Advance(Instant now) {
  if (!flights_.empty() && flights_.front().deadline <= now) {
    GiveUp(connection_.TimedOut(flights_.front().last_error));
  }
  LaunchWaiting(now);
  Instant wake_at = kNever;
  for (auto flight = flights_.begin(); flight != flights_.end(); ++flight) {
    if (!flight->call && flight->retry_at <= now) {
      flight->call =
          loop_.StartCall(protocol::Publish::kMethod, flight->parcel.Encode(topic_), kNever,
                          [this, flight](const CallResult& result) { OnResult(flight, result); });
    }
    wake_at = std::min({wake_at, flight->deadline, flight->call ? kNever : flight->retry_at});
  }
  return wake_at;
}

void UnaryRoute::LaunchWaiting(Instant now) {
  std::deque<Parcel>& waiting = outbox_.waiting();
  while (flights_.size() < (one_at_a_time_ ? 1 : kMaxFlights) &&
         outbox_.Refill(flights_.size() < kMaxFlightsForPartial ? Appetite::kAnything
                                                                : Appetite::kFullBatch)) {
    // Only the first parcel is looked at, so that no message can overtake another of its key.
    if (IsKeyBusy(waiting.front().first_key())) return;
    flights_.push_back({.parcel = SplitOffFirstKey(waiting.front()), .deadline = now + timeout_});
    if (waiting.front().members.empty()) waiting.pop_front();
  }
}

bool UnaryRoute::IsKeyBusy(std::string_view key) const {
  return !key.empty() && std::ranges::any_of(flights_, [key](const Flight& flight) {
    return flight.parcel.first_key() == key;
  });
}

Parcel UnaryRoute::SplitOffFirstKey(Parcel& parcel) const {
  const auto has_key = [&parcel, key = parcel.first_key()](std::uint32_t index) {
    return parcel.batch->KeyOf(index) == key;
  };
  std::vector<std::uint32_t>& members = parcel.members;
  const auto others = one_at_a_time_ ? std::ranges::find_if_not(members, has_key)
                                     : std::ranges::stable_partition(members, has_key).begin();
  Parcel part{parcel.batch, {members.begin(), others}, parcel.maybe_stored};
  members.erase(members.begin(), others);
  return part;
}

void UnaryRoute::OnResult(Flights::iterator flight, const CallResult& result) {
  flight->call.reset();
  if (IsTransient(result.status)) {
    // Even an unreachable server may have been reachable when the call began.
    flight->parcel.maybe_stored = true;
    flight->last_error = result.status;
    flight->retry_at = Clock::now() + flight->backoff.Next();
    return;
  }
  Parcel parcel = std::move(flight->parcel);
  flights_.erase(flight);
  if (!result.status.ok()) {
    outbox_.Refuse(std::move(parcel), result.status, /*may_bisect=*/true);
    return;
  }
  std::vector<std::string_view> ids;
  protocol::ForEachBytes(result.response, protocol::Publish::kMessageIds,
                         [&](std::string_view id) { ids.push_back(id); });
  if (ids.size() != parcel.members.size()) {
    parcel.maybe_stored = true;
    outbox_.Fail({&parcel, 1}, Connection::MalformedResponse());
    return;
  }
  for (std::size_t i = 0; i < ids.size(); ++i) {
    parcel.batch->Resolve(parcel.members[i], MessageId(ids[i]));
  }
}

void UnaryRoute::GiveUp(const absl::Status& status) {
  std::vector<Parcel> parcels;
  for (; !flights_.empty(); flights_.pop_front()) {
    parcels.push_back(std::move(flights_.front().parcel));
    parcels.back().maybe_stored = true;
  }
  outbox_.GiveUp(std::move(parcels), status);
}

}  // namespace tidings::inline client_v1
