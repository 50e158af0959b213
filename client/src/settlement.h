#pragma once

#include <absl/status/status.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "client/src/appetite.h"
#include "client/src/arrival.h"

namespace tidings::inline client_v1 {

// The result of some acks. Its future is ready once no settlement refers to it.
class AckOutcome {
 public:
  ~AckOutcome() { promise_.set_value(status_); }

  std::future<absl::Status> future() { return promise_.get_future(); }
  // Keeps the first failure. Thread-safe, as the acks may be of several subscribers.
  void Fail(const absl::Status& status) {
    std::call_once(failed_, [&] { status_ = status; });
  }

 private:
  std::promise<absl::Status> promise_;
  std::once_flag failed_;
  absl::Status status_;
};

// The ack ids of one call to the broker, and who waits for its answer.
struct Settlement {
  // A receipt is the renewal that an exactly-once message needs before it is handed out.
  enum Kind { kAck, kNack, kGiveBack, kRenewal, kReceipt, kKinds };

  struct Watch {
    std::size_t begin;  // In `ids`.
    std::size_t end;
    std::shared_ptr<AckOutcome> outcome;
  };

  int id_field() const;
  // For a server that cannot take messages back.
  void BecomeNack();

  Kind kind;
  std::uint64_t number;
  std::string ids;  // As fields of the request.
  Load load;
  bool urgent = false;  // A caller, a key or the broker's flow control waits for these acks.
  std::vector<Watch> watches;
  std::vector<std::shared_ptr<Arrival>> renewed;
};

// What came of a settlement: the ids that did not take effect, with the reasons.
struct Verdict {
  std::set<std::string, std::less<>> refused;     // Their leases had ended.
  std::set<std::string, std::less<>> unanswered;  // Because of `error`.
  absl::Status error;
};

// Gathers ack ids into settlements, and knows which of those are unfinished. Not thread-safe.
class SettlementQueue {
 public:
  using Appetites = std::array<Appetite, Settlement::kKinds>;

  // `window` is the most that the broker leases to the stream.
  explicit SettlementQueue(Load window) : urgent_load_{window.messages / 4, window.bytes / 4} {}

  // `outcome` may be null.
  void AddAck(const LeasedMessage& message, const std::shared_ptr<AckOutcome>& outcome);
  // `kind` is kNack or kGiveBack.
  void AddReturn(Settlement::Kind kind, std::string_view ack_id) { Append(kind, ack_id); }
  // Adds the messages that are neither settled nor lost.
  void AddRenewal(const std::shared_ptr<Arrival>& arrival, Settlement::Kind kind);

  // A settlement that suits the appetite for its kind. It stays unfinished until Finish().
  std::optional<Settlement> Take(const Appetites& appetites);
  bool CanFeed(const Appetites& appetites) const;

  // Tells those who wait: it fails outcomes, marks messages as lost, and counts receipts.
  void Finish(const Settlement& settlement, const Verdict& verdict);

  std::uint64_t last_number() const { return last_number_; }
  bool IsFinishedThrough(std::uint64_t number) const {
    return unfinished_.empty() || *unfinished_.begin() > number;
  }

 private:
  Settlement& Append(Settlement::Kind kind, std::string_view ack_id);
  bool CanFeed(std::size_t kind, Appetite appetite) const;

  const Load urgent_load_;
  std::array<std::deque<Settlement>, Settlement::kKinds> waiting_;
  std::array<std::size_t, Settlement::kKinds> last_id_bytes_{};  // A guess at the next size.
  std::uint64_t last_number_ = 0;
  std::set<std::uint64_t> unfinished_;
};

}  // namespace tidings::inline client_v1
